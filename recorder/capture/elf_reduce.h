// Shrinks an ELF file to what gives its code names. The result is still an ELF file, with the
// same program headers and section numbers; the sections that were left out have type NOBITS.
#pragma once

#include "formats/sideband.h"
#include "src/error.h"

// Replaces the contents of `reduced`. `id` has size 0 if the file has no build id. The file is
// mapped, so whoever truncates it meanwhile kills the calling process.
[[nodiscard]] struct error *elf_reduce(int fd, bool keep_unwind_tables, struct buffer *reduced,
                                       struct build_id *id);
