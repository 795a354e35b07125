// Names for the inlined functions of one binary, in the style of its symbols.
#pragma once

#include <elfutils/libdw.h>

#include "analyzer/symbols/binaries.h"

// Set `binary`, and leave the rest zero.
struct inline_names {
    const struct binary *binary;
    struct map by_entry; // One more than an index into `names`.
    VECTOR(const char *) names;
    struct map families; // By the parent's entry: one more than an index into `children`.
    VECTOR(u64_vector) children;
    struct arena text;
};

void inline_names_deinit(struct inline_names *names);
// For the entry of an inlined call. The result lives as long as `names`.
const char *inline_name(struct inline_names *names, Dwarf_Die *call);
