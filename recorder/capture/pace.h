// Repeats a chore often on a small host, and on a large one as often as a share of one CPU allows.
#pragma once

#include "src/clock.h"

#define SHORTEST_PACE_NS (100 * NS_PER_MS)
#define PACE_COST_RATIO 100

struct pace {
    uint64_t due;
    uint64_t began_cpu_ns;
};

// If true, do the chore and call pace_end.
static inline bool pace_begin(struct pace *pace, bool at_once) {
    if (!at_once && now_ns() < pace->due)
        return false;
    pace->began_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return true;
}

// A little early, so that a caller who comes every SHORTEST_PACE_NS is never too soon.
static inline void pace_end(struct pace *pace) {
    uint64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - pace->began_cpu_ns;
    pace->due = now_ns() + max_u64(SHORTEST_PACE_NS / 2, cost * PACE_COST_RATIO);
}
