// Weighted stacks: what a replay produces, from samples and from waits alike.
#pragma once

#include "analyzer/replay/containers.h"

// What a question needs to know. Whatever it does not need is never decoded or looked up, and
// reads as 0, so that stacks which differ only there are counted together.
enum need {
    NEED_COMM = 1 << 0,
    NEED_PID = 1 << 1,
    NEED_TID = 1 << 2,
    NEED_CPU = 1 << 3,
    NEED_CGROUP = 1 << 4,
    NEED_TIME = 1 << 5,
    NEED_BINARIES = 1 << 20, // Each frame's binary, and where a function without a name begins.
    NEED_LEAF = 1 << 6,      // The innermost frame, with its dso.
    NEED_CALLERS = 1 << 7,   // All other frames.
    NEED_SYMBOLS = 1 << 8,
    NEED_LINES = 1 << 9,
    NEED_INLINES = 1 << 10, // A frame for each inlined function.
    NEED_ADDRESSES = 1 << 11,
    NEED_STATE = 1 << 12,
    NEED_WAKER = 1 << 13,
    NEED_CALL_SITE = 1 << 14, // The system call and the caller, which a shaper reads off the stack.
    NEED_THREAD_KIND = 1 << 15,
    // In place of each sample's own stack, those that branches.h makes of its branch stack:
    NEED_BRANCHES = 1 << 24,
    NEED_BLOCKS = 1 << 25,
};

#define NEED_BRANCH_STACK (NEED_BRANCHES | NEED_BLOCKS)
#define NEED_STACKS (NEED_LEAF | NEED_CALLERS | NEED_SYMBOLS)

// Whose stack it is.
struct stack_context {
    name_id event;
    name_id trace;
    name_id comm;
    name_id cgroup;
    name_id container;
    name_id pod;
    name_id symbol_to; // These two are where a branch led.
    name_id dso_to;
    name_id state;
    name_id waker;
    name_id syscall;
    name_id caller;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint16_t idle; // True for the idle task.
    uint16_t kernel_thread;
    uint64_t time; // The start of its slice, in nanoseconds from the start of the trace.
};

static inline void context_set_cgroup(struct stack_context *context, struct cgroup_names names) {
    context->cgroup = names.path;
    context->container = names.container;
    context->pod = names.pod;
}

struct amount {
    uint64_t weight;
    uint64_t samples;
};

static inline void amount_add(struct amount *sum, struct amount more) {
    sum->weight += more.weight;
    sum->samples += more.samples;
}

struct weighted_stack {
    const struct stack_context *context;
    const frame_id *frames; // Innermost first. There is always one.
    size_t depth;
    struct amount amount;
};

// Takes stacks from all workers at once. The same stack may come many times.
struct stack_sink {
    void (*add)(void *argument, unsigned worker, const struct weighted_stack *stack);
    void *argument;
};
