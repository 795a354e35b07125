// Under leader sampling a sample carries running totals, and weighs what each has gained since the
// sample before, which may lie in another chunk. A first pass finds where each total stands at the
// start of each chunk, so that chunks can still be read in any order.
#pragma once

#include "formats/sample.h"
#include "formats/trace.h"

// Whether its samples weigh the counters that they carry.
static inline bool event_samples_counters(const struct event *event) {
    return event->attr.sample_type & PERF_SAMPLE_READ && event->flags & EVENT_PROFILED;
}

// By chunk, the totals. NULL, at once, if no event of the trace needs them.
struct map *counter_starts_find(const struct trace *trace, const struct workers *workers);
void counter_starts_destroy(struct map *starts, const struct trace *trace);

// What the counter has gained, given its chunk's totals, which this brings up to date.
uint64_t counter_gain(struct map *totals, const struct sample *sample,
                      struct counter_value counter);
