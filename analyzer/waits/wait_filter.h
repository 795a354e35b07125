// Picks waits by their length and state. All zeroes lets all pass.
//
// As in offcputime, a length or a task state picks whole waits, from switch-out to switch-in. The
// name of one of our states picks only the time spent in it.
#pragma once

#include "analyzer/states/states.h"

struct wait_filter {
    uint64_t shortest_ns;
    uint64_t longest_ns;  // 0 for no limit.
    unsigned states;      // A bit for each enum thread_state.
    uint32_t sleep_mask;  // Of the kernel's task states at the switch-out.
    bool takes_preempted; // Task state 0.
};

// A list of our names, of the kernel's masks, or of the letters that ps shows.
[[nodiscard]] struct error *wait_filter_add_states(struct wait_filter *filter, const char *list);
// Fails if it asks for a difference that the trace does not make.
[[nodiscard]] struct error *wait_filter_check(const struct wait_filter *filter,
                                              const struct replay *replay);

static inline bool wait_filter_has_states(const struct wait_filter *filter) {
    return filter->states || filter->sleep_mask || filter->takes_preempted;
}

static inline bool wait_filter_is_set(const struct wait_filter *filter) {
    return filter->shortest_ns || filter->longest_ns || wait_filter_has_states(filter);
}

// The states whose time in this wait passes, a bit for each. Unknown time is no wait, so it passes
// only by its name.
unsigned wait_filter_pick(const struct wait_filter *filter, const struct wait *wait);
