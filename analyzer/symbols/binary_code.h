// The machine code of a binary's functions. Addresses here are those that objdump prints: virtual
// ones where there is an ELF file, and otherwise those at run time.
#pragma once

#include "analyzer/symbols/binaries.h"

struct machine_code {
    struct span bytes; // Owned by the binary.
    uint64_t address;
    uint16_t machine; // EM_X86_64, EM_AARCH64, ...
    uint64_t built;   // The file's time, in nanoseconds since 1970; 0 if unknown.
};

uint64_t binary_code_address(struct binary *binary, uint64_t offset);

// The error says which file is needed, and how to supply it. It does not name the function.
[[nodiscard]] struct error *binary_find_code(struct binary *binary, const struct function *function,
                                             struct machine_code *code);

// These append the name of what lies at an address, with the distance from its start, or of what a
// slot of the global offset table leads to. They append nothing if it has none.
void binary_name_code(struct binary *binary, uint64_t address, uint64_t time, struct buffer *out);
void binary_name_slot(struct binary *binary, uint64_t slot_address, struct buffer *out);
