// Finds the longest single waits, in memory that does not grow with their number.
//
// Most long waits are idle ones, and those repeat: a pool of connections, a timer. So only a few
// waits of each kind are kept, and each class of waits has a list of its own.
#pragma once

#include "analyzer/waits/cast.h"
#include "analyzer/waits/stack_store.h"
#include "analyzer/waits/wait_filter.h"

enum wait_class {
    WAIT_CONTENDED,   // For a thread, a disk or a CPU.
    WAIT_INTERRUPTED, // A sleep that an interrupt ended: mostly a timer, else a packet.
    WAIT_PARTIAL,     // One of its ends was not seen.
    WAIT_CLASS_COUNT
};

// The waits of one class with one stack, by threads whose names differ at most in their digits.
struct wait_kind {
    uint64_t count;
    uint64_t total_ns;
    uint64_t floor_ns; // Enough of its waits are known to be longer than this.
    uint64_t kept;
    bool is_refused;
};

struct long_wait {
    struct time_span span; // Whole, as far as the trace goes.
    uint64_t ns[STATE_COUNT];
    enum thread_state state;   // In which most of it was spent.
    struct stack_context task; // Its time is the wait's start, from the start of the trace.
    uint32_t kind;
    uint32_t stack;
    uint32_t waker_stack;
    name_id waker;
    uint32_t waker_tid; // NO_ID unless a thread woke it.
    bool start_unseen;
    bool end_unseen;
};

static inline uint64_t long_wait_length(const struct long_wait *wait) {
    return wait->span.to - wait->span.from;
}

typedef VECTOR(struct long_wait) long_wait_vector;

struct waits_question {
    struct time_span window; // Waits that touch it count, whole.
    const struct wait_filter *waits;
    const struct task_filter *tasks;
    bool (*keeps_stack)(void *argument, struct frame_list stack);
    void *argument;
    unsigned needs;
    uint64_t most; // In each class.
    uint64_t most_a_kind;
};

struct longest_waits {
    long_wait_vector lists[WAIT_CLASS_COUNT]; // Longest first.
    VECTOR(struct wait_kind) kinds;
    uint64_t count; // Of all waits that passed the filters.
    struct stack_store *stacks;
};

// Even after an error, the result must be deinitialized.
[[nodiscard]] struct error *longest_waits_init(struct longest_waits *result, struct replay *replay,
                                               const struct waits_question *question,
                                               struct notes *notes);
void longest_waits_deinit(struct longest_waits *result);

// Longest first, then earliest.
int compare_long_waits(const void *left, const void *right);
