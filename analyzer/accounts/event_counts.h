// Event counts of one trace, by period, CPU and group, from the best source that it has for each.
#pragma once

#include "analyzer/accounts/groups.h"
#include "analyzer/replay/periods.h"

enum count_source {
    FROM_SWITCHES, // Charged at each context switch, so exact for any task and time.
    FROM_TOTALS,   // The kernel's own totals, read now and then. They know nothing of tasks.
    FROM_SAMPLES,  // Summed periods: an estimate.
    UNAVAILABLE,
};

enum count_unit {
    UNIT_EVENTS,
    UNIT_NS,
    UNIT_CYCLES,
    UNIT_INSTRUCTIONS,
};

struct counted_event {
    const char *name;
    enum count_source source;
    enum count_unit unit;
    bool has_task_times; // Its totals tell for how much of the tasks' CPU time it had the PMU.
};

struct tally {
    uint64_t count; // Not scaled.
    // Where the event had to share the PMU, it counted for only a part of the time.
    uint64_t enabled_ns;
    uint64_t counted_ns;
};

struct count_row {
    uint32_t period;
    uint32_t cpu;  // 0 unless it is split by NEED_CPU.
    name_id group; // NAME_NONE unless it is split by NEED_CGROUP. Descendants are not included.
    VECTOR(struct tally) tallies; // By event.
};

struct event_counts {
    struct periods periods;
    VECTOR(struct counted_event) events;
    VECTOR(struct count_row) rows; // By period, CPU and group. Only a split one may be absent.
};

// `needs` splits the rows. Even after an error, the counts must be deinitialized.
[[nodiscard]] struct error *event_counts_init(struct event_counts *counts, struct replay *replay,
                                              const struct account_options *options, unsigned needs,
                                              struct notes *notes);
void event_counts_deinit(struct event_counts *counts);

static inline bool tally_is_partial(struct tally tally) {
    return tally.counted_ns < tally.enabled_ns;
}

static inline uint64_t tally_scaled(struct tally tally) {
    return tally_is_partial(tally) && tally.counted_ns
               ? prorate(tally.count, tally.enabled_ns, tally.counted_ns)
               : tally.count;
}
