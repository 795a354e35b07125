#include "analyzer/replay/deferred.h"

#define DEFER_CALLCHAIN_FLAG 38

struct late_chains {
    const struct trace *trace;
    pthread_mutex_t lock;
    struct map wanted; // From a key to its index in `frames`, plus one.
    VECTOR(u64_vector) frames;
    struct chunk_reader readers[MAX_WORKERS];
};

// One record serves every sample that a task took on one visit to the kernel.
static uint64_t chain_key(uint32_t tid, uint64_t cookie) {
    return cookie ^ hash_u64(tid);
}

static bool find_cookie(const struct sample *sample, uint64_t *key) {
    struct words chain = sample->chain;
    if (chain.count < 2 || chain.items[chain.count - 2] != CONTEXT_USER_DEFERRED)
        return false;
    *key = chain_key(sample->origin.tid, chain.items[chain.count - 1]);
    return true;
}

// Steps to the next record of frames. The result points at their count, which they follow.
static const packed_u64 *next_frames(const struct trace *trace, struct cursor *records,
                                     uint64_t *key) {
    for (struct record record; record_next(records, &record);) {
        struct record_origin origin;
        struct cursor fields;
        if (record.type != RECORD_CALLCHAIN_DEFERRED ||
            !record_split_trailer(&trace->events, &record, &origin, &fields))
            continue;
        *key = chain_key(origin.tid, cursor_u64(&fields));
        const packed_u64 *count = (const packed_u64 *)fields.next;
        cursor_take_array(&fields, cursor_u64(&fields), 8);
        if (!fields.overrun)
            return count;
        trace_note_broken_record(trace);
    }
    return nullptr;
}

static void index_chunk(struct map *index, const struct trace *trace, struct span chunk) {
    map_deinit(index);
    struct cursor records = cursor_over(chunk);
    uint64_t key;
    for (const packed_u64 *frames; (frames = next_frames(trace, &records, &key));)
        map_set(index, key, (uint64_t)((const uint8_t *)frames - chunk.bytes));
}

static struct error *list_wanted(void *argument, size_t chunk, unsigned worker) {
    struct late_chains *late = argument;
    struct span bytes = trace_read_records(late->trace, chunk, &late->readers[worker]);
    CLEANUP(map_deinit) struct map here = {};
    index_chunk(&here, late->trace, bytes);
    struct cursor records = cursor_over(bytes);
    for (struct record record; record_next(&records, &record);) {
        struct sample sample;
        uint64_t key;
        if (record.type != PERF_RECORD_SAMPLE ||
            !sample_decode_head(&late->trace->events, &record, &sample) ||
            !sample_decode_tail(&sample) || !find_cookie(&sample, &key) || map_get(&here, key))
            continue;
        pthread_mutex_lock(&late->lock);
        if (!map_get(&late->wanted, key)) {
            vector_push(&late->frames, (u64_vector){});
            map_set(&late->wanted, key, late->frames.count);
        }
        pthread_mutex_unlock(&late->lock);
    }
    return nullptr;
}

static struct error *fetch_wanted(void *argument, size_t chunk, unsigned worker) {
    struct late_chains *late = argument;
    struct cursor records =
        cursor_over(trace_read_records(late->trace, chunk, &late->readers[worker]));
    uint64_t key;
    for (const packed_u64 *frames; (frames = next_frames(late->trace, &records, &key));) {
        uint64_t wanted = map_get(&late->wanted, key);
        if (!wanted)
            continue;
        pthread_mutex_lock(&late->lock);
        u64_vector *copy = &late->frames.items[wanted - 1];
        copy->count = 0;
        for (size_t i = 1; i <= frames[0]; i++)
            vector_push(copy, frames[i]);
        pthread_mutex_unlock(&late->lock);
    }
    return nullptr;
}

static bool defers_chains(const struct trace *trace) {
    bool defers = false;
    vector_for_each (event, &trace->events.list) {
        // The flags follow the read format; older headers have no name for this one.
        size_t word = offsetof(struct perf_event_attr, read_format) / 8 + 1;
        defers |= ((const packed_u64 *)&event->attr)[word] >>
                      (HOST_IS_BIG_ENDIAN ? 63 - DEFER_CALLCHAIN_FLAG : DEFER_CALLCHAIN_FLAG) &
                  1;
    }
    return defers;
}

struct late_chains *late_chains_find(const struct trace *trace, const struct workers *workers) {
    if (!defers_chains(trace))
        return nullptr;
    struct late_chains *late = allocate_zeroed(1, sizeof *late);
    late->trace = trace;
    const char *phase = "Joining call chains";
    error_destroy(workers_run(workers, phase, trace->chunks.count, list_wanted, late));
    if (late->wanted.count)
        error_destroy(workers_run(workers, phase, trace->chunks.count, fetch_wanted, late));
    for (unsigned i = 0; i < workers->count; i++)
        chunk_reader_deinit(&late->readers[i]);
    return late;
}

void late_chains_destroy(struct late_chains *late) {
    if (!late)
        return;
    vector_for_each (frames, &late->frames)
        vector_deinit(frames);
    vector_deinit(&late->frames);
    map_deinit(&late->wanted);
    free(late);
}

void deferred_chains_deinit(struct deferred_chains *chains) {
    map_deinit(&chains->in_chunk);
    vector_deinit(&chains->joined);
}

void deferred_chains_enter(struct deferred_chains *chains, const struct trace *trace,
                           const struct late_chains *late, struct span records) {
    chains->late = late;
    chains->chunk = records;
    if (late)
        index_chunk(&chains->in_chunk, trace, records);
}

static struct words find_frames(const struct deferred_chains *chains, uint64_t key) {
    uint64_t offset = map_get(&chains->in_chunk, key);
    if (offset) {
        const packed_u64 *count = (const packed_u64 *)(chains->chunk.bytes + offset);
        return (struct words){count + 1, *count};
    }
    uint64_t wanted = map_get(&chains->late->wanted, key);
    const u64_vector *frames = wanted ? &chains->late->frames.items[wanted - 1] : nullptr;
    return frames ? (struct words){frames->items, frames->count} : (struct words){};
}

void deferred_chains_join(struct deferred_chains *chains, struct sample *sample) {
    uint64_t key;
    if (!chains->late || !find_cookie(sample, &key))
        return;
    struct words user = find_frames(chains, key);
    chains->joined.count = 0;
    for (size_t i = 0; i + 2 < sample->chain.count; i++)
        vector_push(&chains->joined, sample->chain.items[i]);
    vector_push(&chains->joined, PERF_CONTEXT_USER);
    for (size_t i = 0; i < user.count; i++)
        vector_push(&chains->joined, user.items[i]);
    sample->chain = (struct words){chains->joined.items, chains->joined.count};
}
