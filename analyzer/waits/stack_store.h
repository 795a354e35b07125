// Numbers the stacks that the state machine carries around. Stacks with the same frames have the
// same number, whatever process they are from, so memory follows the code and not the trace.
#pragma once

#include "analyzer/replay/resolver.h"
#include "analyzer/states/states.h"

// The numbers that every store starts with. Each is one frame that says what is missing.
enum {
    STACK_NOT_RECORDED,
    STACK_NOT_SAMPLED,
    STACK_NOT_STARTED,
};

struct stack_store;

// Of `needs`, only what concerns frames counts. Stacks are always whole, and have symbols.
struct stack_store *stack_store_create(struct replay *replay, unsigned needs);
void stack_store_destroy(struct stack_store *store);

// For observer.identify_stack, on any worker.
uint32_t stack_store_add_sample(struct stack_store *store, unsigned worker,
                                const struct sample *sample);
// Where it waited: at its switch-out, or else where /proc found it parked. One call at a time.
uint32_t stack_store_add_wait(struct stack_store *store, const struct wait *wait);
struct frame_list stack_store_frames(const struct stack_store *store, uint32_t stack);

static inline bool wait_began_at_birth(const struct wait *wait) {
    const struct thread *thread = wait->actor->thread;
    return !wait->switched_out && thread && thread->born >= wait->whole.from;
}
