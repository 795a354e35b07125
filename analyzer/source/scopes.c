#include "analyzer/source/scopes.h"

#include <dwarf.h>

// Deeper entries are skipped, so that a forged file cannot overflow our stack.
#define MAX_DEPTH 1024

struct place {
    uint32_t scope; // The innermost that has code.
    unsigned depth;
    bool types_hold_code;
};

// C++ compilers define methods outside their class, unless that is local to a function.
static bool types_hold_code(Dwarf_Die *root) {
    int language = dwarf_srclang(root);
    return language != DW_LANG_C_plus_plus && language != DW_LANG_C_plus_plus_11 &&
           language != DW_LANG_C_plus_plus_14;
}

// Adds the entry if it has code, and makes `place` that of its children. False if they have none.
static bool enter(struct scopes *scopes, Dwarf_Die *entry, struct place *place) {
    int tag = dwarf_tag(entry);
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine: {
        uint32_t index = (uint32_t)scopes->list.count;
        uint32_t caller = tag == DW_TAG_subprogram ? NO_OWNER : place->scope;
        place->types_hold_code = true;
        place->scope = caller;
        if ((tag == DW_TAG_subprogram || caller != NO_OWNER) &&
            range_table_add(&scopes->ranges, entry, index)) {
            vector_push(&scopes->list, (struct scope){entry->addr, caller});
            place->scope = index;
        }
        return true;
    }
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return place->types_hold_code;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return true;
    default:
        return false;
    }
}

// Visits an entry and its later siblings. Returns the zero byte that ends them, or NULL if the
// unit ends first. Going on from there spares libdw reading all children again to find a sibling.
static uint8_t *visit(struct scopes *scopes, Dwarf_Die entry, struct place place) {
    for (;;) {
        struct place inner = {place.scope, place.depth + 1, place.types_hold_code};
        Dwarf_Die next = {};
        if (enter(scopes, &entry, &inner) && inner.depth < MAX_DEPTH &&
            dwarf_child(&entry, &next) == 0) {
            uint8_t *end = visit(scopes, next, inner);
            if (!end || !dwarf_die_addr_die(dwarf_cu_getdwarf(entry.cu), end + 1, &next) ||
                next.cu != entry.cu)
                return nullptr;
            if (!end[1])
                return end + 1;
        } else {
            int status = dwarf_siblingof(&entry, &next);
            if (status)
                return status > 0 ? next.addr : nullptr;
        }
        entry = next;
    }
}

void scopes_init(struct scopes *scopes, Dwarf_Die *root) {
    *scopes = (struct scopes){.unit = root->cu};
    Dwarf_Die first;
    if (dwarf_child(root, &first) == 0)
        visit(scopes, first, (struct place){NO_OWNER, 0, types_hold_code(root)});
    range_table_index(&scopes->ranges);
}

void scopes_deinit(struct scopes *scopes) {
    vector_deinit(&scopes->list);
    vector_deinit(&scopes->ranges);
}
