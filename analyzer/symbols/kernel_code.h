// The binaries in kernel space: the kernel, its modules, and the code that it generates.
#pragma once

#include "analyzer/symbols/binary.h"

struct kernel_code;

[[nodiscard]] struct error *kernel_code_create(struct binaries *binaries,
                                               struct kernel_code **result);
void kernel_code_destroy(struct kernel_code *code);

// "" if the trace does not tell.
const char *kernel_build_id(const struct kernel_code *code);
// The symbol whose run-time address is the file offset of the kernel's mapping; "" if the
// recorder was not allowed to see it.
const char *kernel_anchor_name(const struct binary *kernel);

// Picks where the binary's names come from, or says why there are none.
void kernel_code_load(struct binary *binary);
// For a binary that has kallsyms.
bool kernel_code_find_function(const struct binary *binary, uint64_t address,
                               struct function *function);
