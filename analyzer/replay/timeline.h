// A value that changes over time. All zeroes is a timeline that never had one.
#pragma once

#include "src/sort.h"
#include "src/vector.h"

// Each key is the time from which its value holds.
typedef VECTOR(struct keyed) timeline;

// `since` is no earlier than any before it.
static inline void timeline_set(timeline *line, uint64_t since, uint64_t value) {
    if (line->count && vector_last(line)->key >= since)
        vector_last(line)->value = value;
    else
        vector_push(line, (struct keyed){since, value});
}

// The value at `time`, or 0 if there is none. The first value also holds before its time: a task
// can run just ahead of the record that announces it. Narrows `valid` to where the answer holds.
static inline uint64_t timeline_at(const timeline *line, uint64_t time, struct time_span *valid) {
    if (!line->count)
        return 0;
    size_t index = max_u64(1, vector_count_up_to(line, time)) - 1;
    if (index)
        valid->from = max_u64(valid->from, line->items[index].key);
    if (index + 1 < line->count)
        valid->to = min_u64(valid->to, line->items[index + 1].key);
    return line->items[index].value;
}

static inline uint64_t timeline_latest(const timeline *line) {
    return line->count ? vector_last(line)->value : 0;
}
