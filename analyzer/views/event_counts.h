// Event counts of one trace, by period and CPU, from the best source that it has for each.
#pragma once

#include "analyzer/replay/periods.h"
#include "analyzer/views/analysis.h"

enum count_source {
    FROM_SWITCHES, // Charged at each context switch, so exact for any task and time.
    FROM_TOTALS,   // The kernel's own totals, read now and then. They know nothing of tasks.
    FROM_SAMPLES,  // Summed periods: an estimate.
    UNAVAILABLE,
};

struct counted_event {
    const char *name;
    enum count_source source;
    bool is_time;
    // Both 0 unless it shared the PMU, in which case its counts are scaled up by their ratio.
    uint64_t enabled_ns;
    uint64_t counted_ns;
};

// The counts of one period on one CPU, or on all together.
struct count_row {
    uint32_t period;
    uint32_t cpu;
    u64_vector counts; // By event; those beyond its end are 0.
};

struct event_counts {
    struct periods periods;
    bool by_cpu;
    VECTOR(struct counted_event) events;
    VECTOR(struct count_row) rows; // By period, then by CPU. A row of zeroes may be absent.
    struct map row_by_place;
};

// Even after an error, the counts must be deinitialized.
MUST_CHECK struct error *event_counts_init(struct event_counts *counts, struct analysis *analysis,
                                           bool by_cpu);
void event_counts_deinit(struct event_counts *counts);

uint64_t event_count(const struct event_counts *counts, const struct count_row *row, size_t event);
// The index of the event with this name, or the number of events.
size_t event_counts_find(const struct event_counts *counts, const char *name);
