// Symbols sorted by address, in 16 bytes each. Names stay where they are, and are not even read
// until a lookup needs them. All zeroes is an empty table.
#pragma once

#include <stdatomic.h>

#include "analyzer/symbols/binaries.h"
#include "src/slices.h"
#include "src/sort.h"

enum symbol_flag {
    SYMBOL_GLOBAL = 1 << 0,
    SYMBOL_STRONG = 1 << 1,
    SYMBOL_SIZED = 1 << 2, // Otherwise it reaches to the next symbol, if its size allows.
};

struct symbol_table {
    VECTOR(struct keyed) symbols;
    struct span names;
    struct slices slices;
    bool *is_nested; // By symbol: an earlier one reaches past its start.
    // For the first of several symbols at one address, one more than the index of the best.
    atomic_uint *chosen_aliases;
};

void symbol_table_deinit(struct symbol_table *table);

#define SYMBOL_FLAG_BITS 3
#define LARGEST_SYMBOL (UINT32_MAX >> SYMBOL_FLAG_BITS)

static inline void symbol_table_add(struct symbol_table *table, uint64_t vaddr, uint64_t size,
                                    uint32_t name_offset, unsigned flags) {
    uint64_t size_and_flags = min_u64(size, LARGEST_SYMBOL) << SYMBOL_FLAG_BITS | flags;
    vector_push(&table->symbols, (struct keyed){vaddr, size_and_flags << 32 | name_offset});
}

// After this nothing is added, and any thread may look things up.
void symbol_table_finish(struct symbol_table *table);

// The function's offset is a virtual address.
bool symbol_table_find(const struct symbol_table *table, uint64_t vaddr, struct function *function,
                       bool *sized);
// Reads every name.
bool symbol_table_find_name(const struct symbol_table *table, const char *name, uint64_t *vaddr);
