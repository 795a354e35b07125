// What a pass over a trace's chunks met.
#pragma once

#include "analyzer/replay/replay.h"

struct census {
    uint64_t records;
    uint64_t lost;
    uint64_t lost_samples; // By a PMU driver; or all losses once more, as perf sums them up.
    uint64_t throttles;
    uint64_t switches; // Switch records, in and out.
    uint64_t first_sample_time;
    uint64_t last_sample_time;
    u64_vector samples; // Sample records, by event.
};

void census_init(struct census *census, const struct trace *trace);
void census_deinit(struct census *census);
void census_merge(struct census *census, const struct census *part);

// For a record that is not a sample.
static inline void census_count_record(struct census *census, const struct record *record) {
    census->records++;
    census->switches +=
        record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    census->throttles += record->type == PERF_RECORD_THROTTLE;
    if (record->type == PERF_RECORD_LOST)
        census->lost += record_lost_count(record);
    else if (record->type == PERF_RECORD_LOST_SAMPLES)
        census->lost_samples += record_lost_samples(record);
}

static inline void census_count_sample(struct census *census, uint32_t event, uint64_t time) {
    census->records++;
    census->samples.items[event]++;
    census->first_sample_time = min_u64(census->first_sample_time, time);
    census->last_sample_time = max_u64(census->last_sample_time, time);
}

// All records that the kernel dropped: also sideband, and those that no LOST record reports.
uint64_t census_lost(const struct census *census, const struct replay *replay);
// From the start of the recording to its end, without another pass.
struct time_span census_span(const struct census *census, struct replay *replay);
// Says so where more than 1% of the records are lost, or sampling was throttled.
void census_note_gaps(const struct census *census, const struct replay *replay,
                      struct notes *notes);
