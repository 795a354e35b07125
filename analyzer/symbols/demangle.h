// C++ and Rust names as people read them: without parameters, hashes or clone suffixes.
#pragma once

#include "src/buffer.h"

// Appends the name, unchanged if it is not mangled.
void demangle(const char *name, struct buffer *out);
// The same without a symbol version, such as "@@GLIBC_2.34". A final "@plt" stays.
void demangle_elf_symbol(const char *name, struct buffer *out);
