// Reads the table of functions that the Go runtime needs for its own tracebacks, and that
// therefore survives stripping.
#pragma once

#include "analyzer/symbols/symbol_table.h"
#include "formats/elf_image.h"

// Fills and finishes an empty table, which stays empty if this is not a Go program.
void go_symbols_load(const struct elf_image *image, struct symbol_table *table);
