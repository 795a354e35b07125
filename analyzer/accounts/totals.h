// The kernel's own totals of the counters, which the recorder reads now and then. They miss
// nothing, but know nothing of tasks.
#pragma once

#include "analyzer/states/states.h"

// What one event gained on one CPU between two readings.
struct total_gain {
    uint32_t event;
    uint32_t cpu;
    struct time_span span;
    uint64_t value; // Not scaled.
    // Both 0 for a software event. On tasks, the first also grows while they run on other CPUs.
    uint64_t enabled_ns;
    uint64_t counted_ns;
    bool on_tasks;
};

typedef VECTOR(struct total_gain) total_gain_vector;

// Appends those on the CPUs that the replay selects, prorated to what --time leaves.
void list_total_gains(struct replay *replay, total_gain_vector *gains);
// Whether some counter had to share the PMU. No switch shows it for one that never had its turn.
bool totals_show_multiplexing(struct replay *replay);
