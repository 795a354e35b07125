// How much the symbol tables and JIT maps of one trace may add up to, before compression.
#pragma once

#include <stdatomic.h>

#include "src/base.h"

#define SYMBOL_BUDGET (1024 * (uint64_t)MIB)
#define LARGEST_SYMBOL_FILE (256 * (uint64_t)MIB)

struct budget {
    atomic_uint_fast64_t spent; // All of it from the start, if no symbols are wanted.
};

// The most that the next file may take.
static inline uint64_t budget_allowance(const struct budget *budget) {
    return min_u64(LARGEST_SYMBOL_FILE, SYMBOL_BUDGET - min_u64(budget->spent, SYMBOL_BUDGET));
}
