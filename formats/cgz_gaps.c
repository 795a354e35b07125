#include "formats/cgz_gaps.h"

#include "formats/record.h"

// A missing record is later than the flush before it. It is older than the second flush after it,
// which the recorder began once the first was written.
static struct time_span times_of_gap(const struct cgz_landmarks *landmarks, uint64_t offset,
                                     struct time_span all) {
    size_t before = vector_count_up_to(&landmarks->flushes, offset);
    struct time_span span = all;
    if (before)
        span.from = landmarks->flushes.items[before - 1].value + 1;
    if (before + 1 < landmarks->flushes.count)
        span.to = landmarks->flushes.items[before + 1].value;
    span.to = max_u64(span.from, span.to);
    return span;
}

static void add_stand_in(chunk_vector *chunks, uint32_t ring, uint64_t from, uint64_t to) {
    vector_push(chunks, (struct trace_chunk){.fd = -1,
                                             .size = 1,
                                             .ring = ring,
                                             .first_time = from,
                                             .last_time = to,
                                             .missing = true});
}

void cgz_add_stand_ins(chunk_vector *chunks, const struct cgz_landmarks *landmarks) {
    struct time_span all = {UINT64_MAX, 0};
    vector_for_each (chunk, chunks)
        all = (struct time_span){min_u64(all.from, chunk->first_time),
                                 max_u64(all.to, chunk->last_time)};
    if (landmarks->flushes.count)
        all.to = max_u64(all.to, vector_last(&landmarks->flushes)->value);
    size_t present = chunks->count, next = 0;
    for (size_t i = 0; present && i < landmarks->gaps.count; i++) {
        uint64_t offset = landmarks->gaps.items[i];
        struct time_span span = times_of_gap(landmarks, offset, all);
        // A ring without a chunk since the last gap has its stand-in already.
        CLEANUP(map_deinit) struct map last_times = {};
        for (; next < present && chunks->items[next].offset <= offset; next++)
            map_set(&last_times, chunks->items[next].ring,
                    max_u64(max_u64(1, span.from), chunks->items[next].last_time));
        map_for_each (ring, &last_times)
            add_stand_in(chunks, (uint32_t)ring->key, ring->value, ring->value);
        add_stand_in(chunks, NO_ID, span.from, span.to);
    }
}

static int compare_blob_parts(const void *left, const void *right) {
    const struct trace_chunk *a = left, *b = right;
    return a->ring != b->ring ? compare_u64(a->ring, b->ring) : compare_u64(a->offset, b->offset);
}

// A missing chunk between two parts of a blob may have been another, and what follows it would
// then lie at the wrong offset and give wrong names.
void cgz_order_blob_parts(chunk_vector *parts, const struct cgz_landmarks *landmarks) {
    const u64_vector *gaps = &landmarks->gaps;
    vector_sort(parts, compare_blob_parts);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < parts->count; first = end) {
        while (end < parts->count && parts->items[end].ring == parts->items[first].ring)
            end++;
        if (vector_count_up_to(gaps, parts->items[first].offset) ==
            vector_count_up_to(gaps, parts->items[end - 1].offset))
            for (size_t i = first; i < end; i++)
                parts->items[kept++] = parts->items[i];
    }
    parts->count = kept;
}
