// How large a copy the stacks that were cut would need. Where a stack begins is known from any of
// its samples that is whole, in whatever order they come. All zeroes is ready for use.
#pragma once

#include "src/map.h"

struct stack_extents {
    struct map tops;    // By stack.
    struct map deepest; // By stack: the complement of the lowest stack pointer of a cut sample.
    uint64_t needed;    // The most that a cut sample is known to need.
    uint64_t copy_size; // The largest that was too small.
    uint64_t outgrown;  // Stacks that were cut by the size of their copy,
    uint64_t lost;      // and by anything else.
};

void stack_extents_deinit(struct stack_extents *extents);
// Each is for a sample of thread `tid` whose stack pointer was `sp`.
void stack_extents_add_whole(struct stack_extents *extents, uint32_t tid, uint64_t sp,
                             uint64_t top);
void stack_extents_add_cut(struct stack_extents *extents, uint32_t tid, uint64_t sp,
                           uint64_t needed, uint32_t copy_size);
void stack_extents_merge(struct stack_extents *extents, const struct stack_extents *other);
// A round size that should hold the stacks that were cut; 0 if none was, or no size would.
uint32_t stack_extents_copy_size(const struct stack_extents *extents);
