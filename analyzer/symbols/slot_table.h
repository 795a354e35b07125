// What the dynamic loader puts in the slots of a file's global offset table. Rust, and C built with
// -fno-plt, call through them.
#pragma once

#include "formats/elf_image.h"

// One of the two is set.
struct slot {
    const char *import;
    uint64_t vaddr;
};

// The image outlives the result.
struct slot_table *slot_table_create(const struct elf_image *image);
void slot_table_destroy(struct slot_table *table);

// NULL if no relocation fills it.
const struct slot *slot_table_find(const struct slot_table *table, uint64_t slot_vaddr);
