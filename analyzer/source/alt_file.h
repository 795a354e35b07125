// The file into which dwz moved the DWARF that several binaries share.
#pragma once

#include "analyzer/source/dwarf_file.h"

// Looks for the one that `file` names, if any, and gives it to libdw. `alt` starts as all zeroes,
// and is deinitialized after `file`. False if it is missing, and with it the names of functions.
[[nodiscard]] bool alt_file_attach(struct dwarf_file *file, struct dwarf_file *alt,
                                   unsigned workers);
