// Address ranges that may lie inside one another, each with a number. All zeroes is an empty table.
#pragma once

#include <elfutils/libdw.h>

#include "src/vector.h"

#define NO_OWNER UINT32_MAX

struct range {
    uint64_t start;
    uint64_t end;
    uint32_t owner;
    uint32_t enclosing; // One more than the index of the last range before it that holds `start`.
};

typedef VECTOR(struct range) range_table;

void range_table_add_one(range_table *table, uint64_t start, uint64_t end, uint32_t owner);
// Adds the ranges of an entry's code; false if it has none. Add outer entries before inner ones.
bool range_table_add(range_table *table, Dwarf_Die *entry, uint32_t owner);
// Call it once, after all were added.
void range_table_index(range_table *table);
// The owner of the innermost range around `vaddr`, or NO_OWNER.
uint32_t range_table_find(const range_table *table, uint64_t vaddr);
