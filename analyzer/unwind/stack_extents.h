// How far the stacks that were cut reach, judged by the highest address seen on each stack in any
// sample. The result does not depend on the order of the samples. All zeroes is ready for use.
#pragma once

#include "src/map.h"

struct stack_extents {
    struct map highest; // By stack.
    struct map deepest; // The complement of the lowest stack pointer of a cut sample.
};

void stack_extents_deinit(struct stack_extents *extents);
// A sample of thread `tid` had its stack pointer at `sp`, and frames up to `highest` at least.
void stack_extents_add(struct stack_extents *extents, uint32_t tid, uint64_t sp, uint64_t highest,
                       bool was_cut);
void stack_extents_merge(struct stack_extents *extents, const struct stack_extents *other);
// A round size of copy that should hold the stacks that were cut; 0 if none was.
uint32_t stack_extents_copy_size(const struct stack_extents *extents);
