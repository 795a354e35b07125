// Programs that a test has built, mapped as a loader would map them.
#pragma once

#include "tests/support/lookups.h"

struct program {
    struct mapping_record mapping; // Of its first code segment, with its inode and no build id.
    uint64_t first_vaddr;          // What the mapping's start is in the file's own addresses.
    struct build_id id;
    char id_text[BUILD_ID_TEXT_SIZE];
};

// `name` is in the current folder.
struct program program_read(const char *name);
struct mapping_record mapping_with_build_id(const struct program *program);
uint64_t run_time_address(const struct program *program, uint64_t vaddr);
const char *name_at_vaddr(const struct program *program, struct placement placement,
                          uint64_t vaddr);
// According to nm.
uint64_t vaddr_of(const char *file, const char *symbol);
