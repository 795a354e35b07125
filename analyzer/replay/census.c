#include "analyzer/replay/census.h"

#include <inttypes.h>

void census_init(struct census *census, const struct trace *trace) {
    size_t count = trace->events.list.count;
    *census = (struct census){.first_sample_time = UINT64_MAX,
                              .samples = {allocate_table(count, sizeof(uint64_t)), count, count}};
}

void census_deinit(struct census *census) {
    vector_deinit(&census->samples);
}

void census_merge(struct census *census, const struct census *part) {
    census->records += part->records;
    census->lost += part->lost;
    census->lost_samples += part->lost_samples;
    census->throttles += part->throttles;
    census->switches += part->switches;
    census->first_sample_time = min_u64(census->first_sample_time, part->first_sample_time);
    census->last_sample_time = max_u64(census->last_sample_time, part->last_sample_time);
    for (size_t i = 0; i < part->samples.count; i++)
        census->samples.items[i] += part->samples.items[i];
}

uint64_t census_lost(const struct census *census, const struct replay *replay) {
    const struct fact *total = trace_fact(replay->trace, FACT_LOST);
    return max_u64(total ? total->lost.records : census->lost_samples,
                   census->lost + replay->history.lost_records);
}

struct time_span census_span(const struct census *census, struct replay *replay) {
    if (trace_fact(replay->trace, FACT_START) || time_filter_is_set(&replay->selection->time))
        return replay_span(replay);
    return (struct time_span){min_u64(census->first_sample_time, census->last_sample_time),
                              census->last_sample_time};
}

void census_note_gaps(const struct census *census, const struct replay *replay,
                      struct notes *notes) {
    const char *path = replay->trace->path;
    uint64_t lost = census_lost(census, replay);
    if (lost > census->records / 100)
        notes_add(notes,
                  "%s: %" PRIu64 " records (%.1f%%) were lost; record with larger rings (-m) or a "
                  "lower rate (-F)",
                  path, lost, 100.0 * (double)lost / ((double)lost + (double)census->records));
    if (replay->history.lost_records)
        notes_add(notes,
                  "%s: records of mappings and tasks were lost, so some names may be missing; "
                  "record with larger rings (-m)",
                  path);
    if (census->throttles > census->records / 100)
        notes_add(notes,
                  "%s: the kernel throttled sampling %" PRIu64 " times, so weights are too low; "
                  "record at a lower rate (-F)",
                  path, census->throttles);
}
