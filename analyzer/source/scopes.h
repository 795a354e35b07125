// The functions of one compilation unit and the calls that were inlined into them, by address.
#pragma once

#include "analyzer/source/ranges.h"

struct scope {
    void *entry;     // The `addr` of its Dwarf_Die.
    uint32_t caller; // The scope that it was inlined into; NO_OWNER for a real function.
};

struct scopes {
    Dwarf_CU *unit;
    VECTOR(struct scope) list; // A caller comes before what was inlined into it.
    range_table ranges;
};

// Reads each of the unit's entries at most once.
void scopes_init(struct scopes *scopes, Dwarf_Die *root);
void scopes_deinit(struct scopes *scopes);

static inline Dwarf_Die scope_entry(const struct scopes *scopes, uint32_t index) {
    return (Dwarf_Die){.addr = scopes->list.items[index].entry, .cu = scopes->unit};
}
