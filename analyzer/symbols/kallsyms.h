// The text of /proc/kallsyms: an address, a type, a name and perhaps "[module]" on each line.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "src/sort.h"

// All zeroes is an empty table.
struct kallsyms {
    struct buffer text;
    VECTOR(struct keyed) symbols;
};

void kallsyms_deinit(struct kallsyms *kallsyms);
// Parses `text` in place. The table stays empty if the kernel hid its addresses.
void kallsyms_parse(struct kallsyms *kallsyms);

// `module` is as in the text, with its brackets; "" for the kernel itself.
bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct function *function,
                   const char **module);
// The address of a symbol of the kernel itself, or 0.
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name);
// Whether the module's first symbol lies in the page that begins at `address`.
bool kallsyms_has_module_at(const struct kallsyms *kallsyms, const char *module, uint64_t address);
