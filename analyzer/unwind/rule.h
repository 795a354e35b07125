// How to get from the registers at one instruction to those of the caller. Offsets count from the
// CFA, the canonical frame address, which is the caller's stack pointer.
#pragma once

#include "src/base.h"

enum rule_kind {
    RULE_OFFSETS,     // The CFA is a register plus a constant. Each operation is a saved register.
    RULE_EXPRESSIONS, // The operations are a program.
    RULE_OUTERMOST,   // There is no caller.
    RULE_UNCOVERED,   // JIT code, or a gap in a file's tables: only a frame pointer can help.
    RULE_NO_TABLES,   // The same for a file that is missing or has no tables at all.
};

// A program is made of DWARF's operations, with every constant as DW_OP_constu and every register
// as DW_OP_bregx, and of these two. Each takes the value on top and empties the stack.
enum {
    OPERATION_SET_CFA = 0x01,
    OPERATION_SET_REGISTER = 0x02,
};

// Neither struct has padding: equal rules are equal bytes, and are stored once.
struct operation {
    uint32_t code;
    uint32_t register_number;
    uint64_t operand;
};

struct rule {
    uint8_t kind;
    bool is_signal_frame; // What it leads to was interrupted, and made no call.
    uint8_t cfa_register;
    uint8_t return_register; // Holds the return address where `return_offset` is 0.
    int32_t cfa_offset;
    int32_t return_offset;
    int32_t fp_offset; // 0 if the frame pointer is not saved.
    uint64_t operation_count;
    struct operation operations[];
};
