// The vdso is stripped, and in many kernels each function that it exports only jumps to another
// that does the work.
#pragma once

#include "analyzer/symbols/symbol_table.h"
#include "formats/elf_image.h"

// The name of the exported function that jumps to `vaddr`, or NULL.
const char *vdso_name_of_body(const struct elf_image *image, const struct symbol_table *exported,
                              uint64_t vaddr);
