// An ELF file as libdw reads it. Only the sections that the job needs are decompressed, and zstd
// works with any libelf. All zeroes is no file. For one thread at a time.
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "analyzer/symbols/binary_elf.h"

enum dwarf_part {
    DWARF_CALL_FRAMES,
    DWARF_SOURCE
};

struct dwarf_file {
    struct elf_file source;
    Dwarf *dwarf;
    VECTOR(void *) decompressed;
};

// Takes over `source`.
void dwarf_file_init(struct dwarf_file *file, struct elf_file source);
void dwarf_file_deinit(struct dwarf_file *file);

// Call it once. NULL if the file has no DWARF. The file owns the result.
Dwarf *dwarf_file_load(struct dwarf_file *file, enum dwarf_part part, unsigned workers);
// A trace can name more files than a process may have open. DWARF_SOURCE must be loaded before:
// libdw learns from the descriptor where to look for split DWARF.
void dwarf_file_release_descriptor(struct dwarf_file *file);
