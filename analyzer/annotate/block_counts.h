// Counts the instructions that blocks ran.
#pragma once

#include "analyzer/annotate/disassembler.h"
#include "analyzer/annotate/function_use.h"

// The two ratios that an IPC is shown with.
struct ipc_counts {
    uint64_t executed; // Instructions, each as often as it ran.
    uint64_t cycles;
    uint64_t covered; // Instructions that lie in some block,
    uint64_t present; // out of so many.
};

// `code` is the function's. 0 if the block's last address begins no instruction there, or some of
// its bytes are unreadable.
uint64_t block_length(const struct function_use *use, const instruction_vector *code,
                      const struct block *block);

// Adds the function's blocks. One without a length adds nothing, not even its cycles.
void ipc_counts_add(struct ipc_counts *counts, const struct function_use *use,
                    const instruction_vector *code);
