// The length of x86-64 instructions that a disassembler may be too old to know. Extensions such as
// AVX-512, AMX and CET all use a few regular encodings, so their length needs no list of them.
#pragma once

#include "src/base.h"

// The length of the instruction that `code` begins with; 0 if it is in none of those encodings.
size_t x86_extension_length(struct span code);
