// Tells which compilation unit has the code at an address.
#pragma once

#include "analyzer/source/ranges.h"
#include "src/map.h"

struct unit_finder {
    Dwarf *dwarf;
    range_table announced; // By .debug_aranges.
    range_table listed;    // By the units themselves.
    bool has_listed;
    u64_vector offsets;   // Of each unit's root entry.
    struct map by_offset; // The unit's number, plus one.
};

void unit_finder_init(struct unit_finder *finder, Dwarf *dwarf);
void unit_finder_deinit(struct unit_finder *finder);

// A small number that stands for the unit, or NO_OWNER.
uint32_t unit_finder_find(struct unit_finder *finder, uint64_t vaddr);
// Of a split unit, it gives the skeleton. False if it is damaged.
bool unit_finder_root(const struct unit_finder *finder, uint32_t unit, Dwarf_Die *root);
