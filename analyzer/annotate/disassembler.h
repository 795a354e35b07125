// Splits a function's bytes into instructions, from first to last, for x86-64 and aarch64.
//
// Where nothing tells how long an instruction is, the next one is not guessed: the bytes are marked
// as unreadable up to the next address at which one is known to begin.
#pragma once

#include "analyzer/symbols/binary_code.h"

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_JUMP,         // To `target`.
    INSTRUCTION_CALL,         // Of `target`.
    INSTRUCTION_THROUGH_SLOT, // A jump or a call, to the address that is stored at `target`.
    INSTRUCTION_UNNAMED,      // Capstone does not know it, but its length is certain.
    INSTRUCTION_UNREADABLE,   // Data, or any number of instructions.
};

struct instruction {
    uint64_t address;
    uint64_t target;
    const char *text;
    uint32_t size;
    uint32_t stretch : 24; // Counts the unreadable ones up to here, this one included.
    uint32_t kind : 8;
};

// Without gaps, by address.
typedef VECTOR(struct instruction) instruction_vector;

// `starts` has addresses at which instructions are known to begin, and gains the targets of jumps.
// Without `texts` to keep them in, instructions get no text.
[[nodiscard]] struct error *disassemble(const struct machine_code *code, struct map *starts,
                                        struct arena *texts, instruction_vector *instructions);

// The one that covers `address`, or NULL.
const struct instruction *instruction_at(const instruction_vector *instructions, uint64_t address);
