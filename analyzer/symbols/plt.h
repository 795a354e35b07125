// Names PLT stubs after the functions that they lead to. Linkers order and size stubs as they
// please, so each one is decoded to find the slot that it jumps through.
#pragma once

#include "analyzer/symbols/symbol_table.h"
#include "formats/elf_image.h"

struct plt {
    struct symbol_table stubs;
    struct buffer names;
};

// `functions` names the resolvers of indirect functions.
void plt_init(struct plt *plt, const struct elf_image *image, const struct symbol_table *functions);
void plt_deinit(struct plt *plt);
