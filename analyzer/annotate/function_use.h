// The functions behind a hist entry, each with the samples and blocks that lie in it. An entry
// merges all functions of one name: overloads, static functions, versions of JIT code.
#pragma once

#include "analyzer/hist/hist.h"
#include "analyzer/symbols/binary_code.h"

// The samples at one offset of the binary.
struct hit {
    uint64_t offset;
    struct amount amount;
};

// A straight run of code, by the offsets of its first and last instruction.
struct block {
    uint64_t first;
    uint64_t last;
    uint64_t runs;
    uint64_t cycles;
};

struct function_use {
    struct binary *binary;    // NULL where nothing is known to be mapped.
    struct function function; // Of size 0 where its bounds are unknown.
    struct amount amount;
    VECTOR(struct hit) hits;     // By offset.
    VECTOR(struct block) blocks; // By first, then last.
};

// So many of its first bytes tell one function from all others.
#define FUNCTION_IDENTITY_SIZE offsetof(struct function_use, amount)

// All zeroes is empty.
struct function_uses {
    VECTOR(struct function_use) list;
    struct interner *index;
};

void function_uses_deinit(struct function_uses *uses);

// The hist keeps leaves with their addresses.
void function_uses_add_samples(struct function_uses *uses, const struct hist *hist,
                               const struct hist_entry *entry);
// The hist keeps blocks with their addresses. Those that leave their function are dropped.
void function_uses_add_blocks(struct function_uses *uses, const struct hist *hist,
                              const struct hist_entry *entry);
// Ends the adding: puts the heaviest function first, and orders what lies in each.
void function_uses_finish(struct function_uses *uses);

// The error says what is missing, without naming the function.
[[nodiscard]] struct error *function_use_find_code(const struct function_use *use,
                                                   struct machine_code *code);
