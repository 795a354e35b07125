// Reads the symbols of code from an ELF file's symbol tables.
#pragma once

#include "analyzer/symbols/symbol_table.h"
#include "formats/elf_image.h"

struct elf_symbols {
    struct span entries;
    struct span names;
};

// `type` is SHT_SYMTAB or SHT_DYNSYM. Empty if the file has no such table.
struct elf_symbols elf_symbols_of(const struct elf_image *image, uint32_t type);
const char *elf_symbols_name(const struct elf_image *image, struct elf_symbols symbols,
                             uint64_t index);
// Fills and finishes an empty table. A module's addresses count from the start of its code.
void elf_symbols_load(const struct elf_image *image, struct elf_symbols symbols,
                      struct symbol_table *table);
