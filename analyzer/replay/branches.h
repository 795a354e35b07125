// A sample's branch stack, as weighted stacks of two kinds. Its entries are newest first:
//
//   entry i + 1            entry i
//   from --> to ......... from --> to
//            '---block----' '-branch-'
//
// A branch weighs 1. Its frames are its source, its target and, where the CPU tells, one of
// FRAME_PREDICTED and FRAME_MISPREDICTED. A block is the straight run of code between two taken
// branches, and weighs the cycles of the second. Its frames are its first and last instruction.
#pragma once

#include "analyzer/replay/resolver.h"

#define BRANCH_WORDS 3

static inline bool event_has_branches(const struct event *event) {
    return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
}

// Whether it records every taken branch, and may have their cycles.
bool event_has_blocks(const struct event *event);
// Its branches are the calls that have not returned, as under `perf record --call-graph lbr`.
static inline bool event_has_call_branches(const struct event *event) {
    return event_has_branches(event) &&
           event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

// Replaces the user frames of such a sample's chain with those calls. `words` then holds the chain.
void chain_from_call_branches(struct sample *sample, u64_vector *words);
// Whether some event that the replay weighs passes the test.
bool replay_weighs_event(const struct replay *replay, bool (*test)(const struct event *));

// These give the weight of what ends at entry `index`, or 0 if nothing does, and a key for it.
uint64_t weigh_branch(struct words branches, size_t index, uint64_t key[BRANCH_WORDS]);
uint64_t weigh_block(struct words branches, size_t index, uint64_t key[BRANCH_WORDS]);

// Turns a key into frames, in `frames`, and names its second address in the context.
struct frame_list resolve_branch(struct resolver *resolver, const struct replay *replay,
                                 const struct raw_stack *space, const uint64_t key[BRANCH_WORDS],
                                 struct stack_context *context, frame_id frames[BRANCH_WORDS]);
