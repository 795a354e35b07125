// Turns raw stacks into frames, for one worker. Each place in a binary is looked up once, however
// many processes run it.
#pragma once

#include "analyzer/replay/raw_stack.h"
#include "analyzer/replay/replay.h"
#include "analyzer/replay/stack.h"

struct resolver;

struct frame_list {
    const frame_id *frames; // Innermost first. There is always one.
    size_t depth;
};

struct resolver *resolver_create(const struct replay *replay, unsigned needs);
void resolver_destroy(struct resolver *resolver);

// A hint that a stack with this innermost address comes soon.
void resolver_prefetch(struct resolver *resolver, const struct layout *layout, uint64_t address);
// Between these two it does not wait for a binary that another thread is loading. If it would have
// had to, the second is false, and the results in between are of no use.
void resolver_begin_attempt(struct resolver *resolver);
[[nodiscard]] bool resolver_end_attempt(struct resolver *resolver);

// These two results are valid until the next call of either.
struct frame_list resolve_stack(struct resolver *resolver, const struct raw_stack *stack);
// One exact address: several frames only where functions were inlined.
struct frame_list resolve_address(struct resolver *resolver, const struct raw_stack *space,
                                  uint64_t address, bool in_kernel);

// The run-time addresses behind the last result, one for each of its frames.
const uint64_t *resolved_addresses(const struct resolver *resolver);

// Tid 0 is the idle task, and every task outside the recorder's PID namespace. Tells which one this
// stack is from, and says so in its context.
void identify_id_zero(struct resolver *resolver, const struct raw_stack *stack, uint64_t cgroup,
                      struct stack_context *context);
