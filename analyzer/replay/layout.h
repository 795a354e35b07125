// What a process has mapped: ranges of addresses, each with its binary. NULL is the empty layout.
//
// A layout is a search tree whose versions share nodes. So a fork costs nothing, and a version
// that has been frozen stays as it is while its process goes on mapping.
#pragma once

#include "analyzer/symbols/binaries.h"

struct layout;

struct code_range {
    uint64_t start;
    uint64_t end;
    struct placement placement;
};

// One process's right to change a layout.
struct layout_editor {
    struct layout *current;
    uint64_t owner; // Nodes with this mark belong to no frozen version, and may change in place.
};

// Keeps the current version as it is for good. `fresh_owner` was never used before.
static inline void layout_freeze(struct layout_editor *editor, uint64_t fresh_owner) {
    editor->owner = fresh_owner;
}

// Whether adding the range would give some address another meaning than it has.
bool layout_conflicts(const struct layout *layout, const struct code_range *range);
// Replaces whatever the range overlaps.
void layout_add(struct layout_editor *editor, const struct code_range *range, struct arena *nodes);
// NULL where nothing is mapped.
const struct code_range *layout_find(const struct layout *layout, uint64_t address);
