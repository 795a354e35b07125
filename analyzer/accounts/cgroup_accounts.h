// Time, switches and counters by cgroup. With whole CPUs and no filter, the CPU time of the rows at
// depth 0 sums to `cpus` times the span.
#pragma once

#include "analyzer/accounts/groups.h"
#include "analyzer/replay/periods.h"

// All but CPU time is summed over threads.
enum figure {
    FIGURE_CPU_NS,
    FIGURE_RUNNABLE_NS,
    FIGURE_THROTTLED_NS,
    FIGURE_BLOCKED_NS, // Only for the whole span.
    FIGURE_CONTEXT_SWITCHES,
    FIGURE_CGROUP_SWITCHES,
    FIGURE_COUNTED_NS,    // Where counters shared the PMU: the CPU time in which they counted.
    FIGURE_FIRST_COUNTER, // One follows for each counter, scaled up to the whole CPU time.
};

struct cgroup_row {
    uint32_t period;
    struct group group; // Its parent is the row above that is one level less deep.
    bool is_top;        // No row stands for its parent.
    uint64_t self_cpu_ns;
    const uint64_t *figures; // They include its descendants.
    const uint64_t *own;     // These do not.
};

// As a tree is printed: a row, then its children, the busiest first. [idle] and [unknown] are last.
// What neither ran nor waited for a CPU has no row.
typedef VECTOR(struct cgroup_row) cgroup_row_vector;

struct cgroup_accounts {
    struct periods periods;
    uint32_t cpus;       // 0 unless whole CPUs were recorded.
    uint64_t idle_ns;    // These two are of all those CPUs, whatever the task filter says.
    uint64_t unknown_ns; // Records were lost.
    bool knows_cgroup_switches;
    bool multiplexed;
    uint32_t counter_count;
    const struct event *counters[MAX_COUNTERS];
    cgroup_row_vector rows;        // For the whole span.
    cgroup_row_vector period_rows; // One tree after another.
    struct arena storage;
};

// Even after an error, the accounts must be deinitialized.
[[nodiscard]] struct error *cgroup_accounts_init(struct cgroup_accounts *accounts,
                                                 struct replay *replay,
                                                 const struct account_options *options,
                                                 struct notes *notes);
void cgroup_accounts_deinit(struct cgroup_accounts *accounts);
