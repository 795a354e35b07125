#include "formats/record.h"

#include "formats/sample.h"

#define DROPPED_BY_FILTER (1 << 15)

uint64_t record_time(const struct event_table *events, const struct record *record) {
    if (record->type == PERF_RECORD_SAMPLE) {
        struct sample sample;
        return sample_decode_head(events, record, &sample) ? sample.origin.time : 0;
    }
    struct record_origin origin;
    struct cursor fields;
    return record_split_trailer(events, record, &origin, &fields) ? origin.time : 0;
}

uint64_t record_lost_count(const struct record *record) {
    if (record->type != PERF_RECORD_LOST)
        return 0;
    struct cursor fields = cursor_over(record->body);
    cursor_u64(&fields); // The id of whichever event wrote next.
    return cursor_u64(&fields);
}

uint64_t record_lost_samples(const struct record *record) {
    struct cursor fields = cursor_over(record->body);
    bool counts = record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & DROPPED_BY_FILTER);
    return counts ? cursor_u64(&fields) : 0;
}
