#include "analyzer/states/gaps.h"

#include "formats/sample.h"
#include "src/sort.h"

// A run of one CPU's records in a chunk: either without a loss, or one LOST record.
struct run {
    uint32_t cpu;
    bool is_loss;
    uint64_t last_time;
};

typedef VECTOR(struct run) run_vector;

struct search {
    const struct trace *trace;
    run_vector *runs; // By chunk.
    struct chunk_reader readers[MAX_WORKERS];
};

static bool find_origin(const struct event_table *events, const struct record *record,
                        struct record_origin *origin) {
    struct cursor fields;
    struct sample sample;
    if (record->type != PERF_RECORD_SAMPLE)
        return record_split_trailer(events, record, origin, &fields);
    if (!sample_decode_head(events, record, &sample))
        return false;
    *origin = sample.origin;
    return true;
}

static struct error *find_runs(void *argument, size_t chunk, unsigned worker) {
    struct search *search = argument;
    const struct trace *trace = search->trace;
    run_vector *runs = &search->runs[chunk];
    search->readers[worker].detail = SAMPLE_HEADS;
    struct cursor records = cursor_over(trace_read_records(trace, chunk, &search->readers[worker]));
    for (struct record record; record_next(&records, &record);) {
        struct record_origin origin;
        if (!find_origin(&trace->events, &record, &origin) || !origin.time)
            continue;
        struct run run = {origin.cpu == NO_ID ? trace->chunks.items[chunk].ring : origin.cpu,
                          record.type == PERF_RECORD_LOST, origin.time};
        if (runs->count && !run.is_loss && !vector_last(runs)->is_loss &&
            vector_last(runs)->cpu == run.cpu)
            runs->count--;
        vector_push(runs, run);
    }
    return nullptr;
}

static bool may_have_lost(struct trace *trace, const struct workers *workers) {
    const struct fact *total = trace_fact(trace, FACT_LOST);
    if (total && trace->complete_until == UINT64_MAX)
        return total->lost.records;
    trace_find_times(trace, workers);
    vector_for_each (chunk, &trace->chunks)
        if (!chunk->lossless)
            return true;
    return false;
}

static int compare_starts(const void *a, const void *b) {
    return compare_u64(((const struct time_span *)a)->from, ((const struct time_span *)b)->from);
}

static void join_overlaps(gap_vector *gaps) {
    vector_sort(gaps, compare_starts);
    size_t kept = 0;
    vector_for_each (gap, gaps) {
        if (kept && gap->from <= gaps->items[kept - 1].to)
            gaps->items[kept - 1].to = max_u64(gaps->items[kept - 1].to, gap->to);
        else
            gaps->items[kept++] = *gap;
    }
    gaps->count = kept;
}

void gaps_find(gap_vector *gaps, struct trace *trace, const struct workers *workers) {
    if (!may_have_lost(trace, workers))
        return;
    struct search search = {trace, allocate_zeroed(trace->chunks.count, sizeof *search.runs)};
    error_destroy(workers_run(workers, "Finding losses", trace->chunks.count, find_runs, &search));
    CLEANUP(map_deinit) struct map last_times = {};
    for (size_t i = 0; i < trace->chunks.count; i++) {
        vector_for_each (run, &search.runs[i]) {
            uint64_t before = map_get(&last_times, run->cpu);
            if (run->is_loss && before < run->last_time)
                vector_push(gaps, (struct time_span){before, run->last_time});
            map_set(&last_times, run->cpu, run->last_time);
        }
        vector_deinit(&search.runs[i]);
    }
    for (unsigned i = 0; i < workers->count; i++)
        chunk_reader_deinit(&search.readers[i]);
    free(search.runs);
    join_overlaps(gaps);
}

void gaps_add(gap_vector *gaps, struct time_span gap) {
    size_t place = vector_count_up_to(gaps, gap.from);
    if (place && gaps->items[place - 1].to >= gap.from) {
        gap.from = gaps->items[--place].from;
    }
    size_t end = place;
    for (; end < gaps->count && gaps->items[end].from <= gap.to; end++)
        gap.to = max_u64(gap.to, gaps->items[end].to);
    vector_reserve(gaps, gaps->count + 1);
    memmove(gaps->items + place + 1, gaps->items + end, (gaps->count - end) * sizeof gap);
    gaps->count += 1 - (end - place);
    gaps->items[place] = gap;
}

struct time_span gaps_within(const gap_vector *gaps, struct time_span span) {
    size_t first = vector_count_up_to(gaps, span.from);
    if (first && gaps->items[first - 1].to > span.from)
        first--;
    size_t end = span.to ? vector_count_up_to(gaps, span.to - 1) : 0;
    if (first >= end)
        return (struct time_span){span.to, span.to};
    return time_span_overlap(span,
                             (struct time_span){gaps->items[first].from, gaps->items[end - 1].to});
}
