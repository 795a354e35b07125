#include "analyzer/replay/counter_starts.h"

struct search {
    const struct trace *trace;
    struct map *totals; // By chunk. Each value is one more than the total.
    struct chunk_reader readers[MAX_WORKERS];
};

uint64_t counter_gain(struct map *totals, const struct sample *sample,
                      struct counter_value counter) {
    // Children that inherit an event count apart under their parent's id.
    uint64_t task = sample->origin.event->attr.inherit ? sample->origin.tid : 0;
    uint64_t key = counter.id ^ task << 32;
    uint64_t before = max_u64(1, map_get(totals, key)) - 1;
    map_set(totals, key, min_u64(counter.value, UINT64_MAX - 1) + 1);
    return counter.value >= before ? counter.value - before : counter.value;
}

static struct error *find_last_totals(void *argument, size_t chunk, unsigned worker) {
    struct search *search = argument;
    search->readers[worker].detail = WITHOUT_CHAINS;
    struct cursor records =
        cursor_over(trace_read_records(search->trace, chunk, &search->readers[worker]));
    for (struct record record; record_next(&records, &record);) {
        struct sample sample;
        if (record.type != PERF_RECORD_SAMPLE ||
            !sample_decode_head(&search->trace->events, &record, &sample) ||
            !event_samples_counters(sample.origin.event) || !sample_decode_tail(&sample))
            continue;
        struct counter_reader counters;
        counter_reader_init(&counters, sample.origin.event->attr.read_format, sample.counters);
        for (struct counter_value counter; counter_reader_next(&counters, &counter);)
            counter_gain(&search->totals[chunk], &sample, counter);
    }
    return nullptr;
}

struct map *counter_starts_find(const struct trace *trace, const struct workers *workers) {
    bool needed = false;
    vector_for_each (event, &trace->events.list)
        needed |= event_samples_counters(event);
    if (!needed)
        return nullptr;
    struct search search = {trace, allocate_zeroed(trace->chunks.count, sizeof(struct map))};
    error_destroy(
        workers_run(workers, "Following counters", trace->chunks.count, find_last_totals, &search));
    for (unsigned i = 0; i < workers->count; i++)
        chunk_reader_deinit(&search.readers[i]);

    CLEANUP(map_deinit) struct map running = {};
    for (size_t chunk = 0; chunk < trace->chunks.count; chunk++) {
        map_for_each (slot, &search.totals[chunk]) {
            uint64_t at_start = max_u64(1, map_get(&running, slot->key));
            map_set(&running, slot->key, slot->value);
            slot->value = at_start;
        }
    }
    return search.totals;
}

void counter_starts_destroy(struct map *starts, const struct trace *trace) {
    for (size_t chunk = 0; starts && chunk < trace->chunks.count; chunk++)
        map_deinit(&starts[chunk]);
    free(starts);
}
