#include "analyzer/source/inline_names.h"

#include <dwarf.h>

#include "src/parse.h"
#include "src/sort.h"

// Both end loops in a forged file.
#define MAX_REFERENCES 16
#define MAX_NESTING 64

void inline_names_deinit(struct inline_names *names) {
    map_deinit(&names->by_entry);
    vector_deinit(&names->names);
    map_deinit(&names->families);
    vector_for_each (children, &names->children)
        vector_deinit(children);
    vector_deinit(&names->children);
    arena_deinit(&names->text);
}

static bool follow(Dwarf_Die *entry, unsigned reference) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(entry, reference, &attribute), &target))
        return false;
    *entry = target;
    return true;
}

// Only the first declaration stands inside the namespaces and classes that the name belongs to.
static Dwarf_Die declaration_of(Dwarf_Die entry) {
    for (int i = 0; i < MAX_REFERENCES; i++)
        if (!follow(&entry, DW_AT_abstract_origin) && !follow(&entry, DW_AT_specification))
            break;
    return entry;
}

// Their distances from the parent, in order.
static const u64_vector *children_of(struct inline_names *names, Dwarf_Die *parent) {
    uint64_t known = map_get(&names->families, (uintptr_t)parent->addr);
    if (known)
        return &names->children.items[known - 1];
    u64_vector children = {};
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); !status;
         status = dwarf_siblingof(&child, &child))
        vector_push(&children, (uint64_t)((char *)child.addr - (char *)parent->addr));
    vector_push(&names->children, children);
    map_set(&names->families, (uintptr_t)parent->addr, names->children.count);
    return vector_last(&names->children);
}

static bool has_own_names(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

// Finds the namespace, type or function around an entry. DWARF has links only the other way.
static bool find_owner(struct inline_names *names, Dwarf_Die *entry, Dwarf_Die *owner) {
    Dwarf_Die parent;
    bool found = false;
    if (!dwarf_diecu(entry, &parent, nullptr, nullptr))
        return false;
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        const u64_vector *children = children_of(names, &parent);
        uint64_t distance = (uint64_t)((char *)entry->addr - (char *)parent.addr);
        size_t before = vector_count_up_to(children, distance);
        if (!before || children->items[before - 1] == distance)
            break;
        parent =
            (Dwarf_Die){.addr = (char *)parent.addr + children->items[before - 1], .cu = parent.cu};
        if (has_own_names(dwarf_tag(&parent))) {
            *owner = parent;
            found = true;
        }
    }
    return found;
}

// NULL unless it is mangled: in C, a linkage name is only an alias for the assembler.
static const char *mangled_name(Dwarf_Die *entry) {
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute));
    return name && (has_prefix(name, "_Z") || has_prefix(name, "_R")) ? name : nullptr;
}

static const char *name_or_stand_in(Dwarf_Die *entry, bool is_callable) {
    const char *name = dwarf_diename(entry);
    if (name)
        return name;
    if (dwarf_tag(entry) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return is_callable ? "{lambda}" : "{unnamed}";
}

// GCC mangles no name for what is local to its unit, which includes all that involves a lambda.
static void append_name(struct inline_names *names, Dwarf_Die *entry, bool is_callable, int nesting,
                        struct buffer *out) {
    const char *mangled = dwarf_tag(entry) == DW_TAG_subprogram ? mangled_name(entry) : nullptr;
    if (mangled) {
        function_display_name(names->binary, &(struct function){.name = mangled}, out);
        return;
    }
    const char *name = name_or_stand_in(entry, is_callable);
    Dwarf_Die declaration = declaration_of(*entry), owner;
    if (nesting < MAX_NESTING && find_owner(names, &declaration, &owner)) {
        append_name(names, &owner, has_prefix(name, "operator()"), nesting + 1, out);
        buffer_append_string(out, "::");
    }
    buffer_append_string(out, name);
}

const char *inline_name(struct inline_names *names, Dwarf_Die *call) {
    Dwarf_Die function = *call;
    follow(&function, DW_AT_abstract_origin);
    uint64_t known = map_get(&names->by_entry, (uintptr_t)function.addr);
    if (known)
        return names->names.items[known - 1];
    CLEANUP(buffer_deinit) struct buffer name = {};
    append_name(names, &function, false, 0, &name);
    vector_push(&names->names, arena_copy_string(&names->text, buffer_string(&name), name.size));
    map_set(&names->by_entry, (uintptr_t)function.addr, names->names.count);
    return *vector_last(&names->names);
}
