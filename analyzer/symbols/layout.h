// How the offsets in a binary, which mappings give, relate to the addresses that its symbols use.
#pragma once

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/elf_source.h"

struct segment {
    uint64_t offset;
    uint64_t vaddr;
    uint64_t size;
};

typedef VECTOR(struct segment) segment_vector;

// False for a debug file whose program headers no longer describe the file that was run.
bool has_original_layout(const struct elf_source *source);
// Their segments have the same addresses and sizes, to the byte.
bool have_same_layout(const struct elf_image *a, const struct elf_image *b);
// Whether loading this file gives one of the mappings that were recorded.
bool explains_mappings(const struct elf_image *image, const struct binary *binary);
// Lists code first. For a debug file, the recorded mappings supply what its headers have lost.
void list_segments(const struct elf_source *source, const struct binary *binary,
                   segment_vector *segments);

// Each returns NULL if there is none.
const struct segment *segment_at_offset(const segment_vector *segments, uint64_t offset);
const struct segment *segment_at_vaddr(const segment_vector *segments, uint64_t vaddr);
