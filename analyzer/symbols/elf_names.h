// The functions of a binary that has ELF files, from the best that those files offer.
#pragma once

#include "analyzer/symbols/layout.h"

struct elf_names;

// Uses the binary's file search. NULL if that finds nothing of use.
struct elf_names *elf_names_create(const struct binary *binary);
void elf_names_destroy(struct elf_names *names);

const segment_vector *elf_names_segments(const struct elf_names *names);
// False if only the exported functions have names.
bool elf_names_are_complete(const struct elf_names *names);
bool elf_names_find(struct elf_names *names, uint64_t offset, struct function *function);
