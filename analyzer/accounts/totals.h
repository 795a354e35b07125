// The kernel's own totals of the counters, which the recorder reads now and then. They miss
// nothing, but know nothing of tasks.
#pragma once

#include "analyzer/states/states.h"

// What one event gained on one CPU between two readings.
struct total_gain {
    uint32_t event;
    uint32_t cpu;
    struct time_span span;
    uint64_t value;      // Not scaled.
    uint64_t enabled_ns; // Both 0 unless they tell for how long it had the PMU.
    uint64_t counted_ns;
};

typedef VECTOR(struct total_gain) total_gain_vector;

// Appends those on the CPUs that the replay selects, prorated to what --time leaves.
void list_total_gains(struct replay *replay, total_gain_vector *gains);
