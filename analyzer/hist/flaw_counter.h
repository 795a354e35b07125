// Adds up the weight whose stacks are not what they should be.
#pragma once

#include "analyzer/replay/stack.h"

struct hist_flaws {
    uint64_t kept; // All that passed the filters, flawed or not.
    uint64_t truncated;
    uint64_t astray; // Its callers end in addresses that are no code.
    uint64_t unmapped;
    uint64_t with_callers;
    struct map unnamed; // By the address of the innermost frame's binary.
};

struct frame_traits {
    uint32_t leaf : 30; // Where in `leaves` the weight goes of a stack that it begins.
    uint32_t is_known : 1;
    uint32_t may_be_root : 1;
};

struct leaf_weight {
    const struct binary *binary;
    uint64_t weight;
};

// One worker's. It looks into each frame once. All zeroes is ready for use.
struct flaw_counter {
    struct hist_flaws sums; // But for `unmapped` and `unnamed`.
    VECTOR(struct frame_traits) frames;
    VECTOR(struct leaf_weight) leaves; // The first is for all that have a name.
    struct map leaf_by_binary;
};

void flaw_counter_deinit(struct flaw_counter *counter);
void flaw_counter_add(struct flaw_counter *counter, const struct catalog *catalog,
                      const struct weighted_stack *stack);
void flaw_counter_merge(const struct flaw_counter *counter, struct hist_flaws *flaws);
