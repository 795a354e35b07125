#include "analyzer/replay/sample_reader.h"

#include "analyzer/replay/branches.h"
#include "analyzer/replay/counter_starts.h"
#include "analyzer/replay/deferred.h"
#include "analyzer/replay/event_choice.h"

struct worker_state {
    struct chunk_reader chunks;
    struct deferred_chains deferred;
    u64_vector calls;
    struct census census;
    char keeps_cache_lines_apart[64];
};

struct sample_reader {
    const struct replay *replay;
    unsigned needs;
    u32_vector event_names;
    struct late_chains *late_chains;
    struct map *counter_starts;
    struct worker_state *workers;
};

// A perf.data of single tasks has no CPUs unless it was asked to.
static struct error *check_cpus_known(const struct sample_reader *reader) {
    const struct trace *trace = reader->replay->trace;
    if (!reader->replay->chosen_cpus.count || !trace->chunks.count ||
        trace->chunks.items[0].ring != NO_ID)
        return nullptr;
    vector_for_each (event, &trace->events.list)
        if (reader->event_names.items[event_index(&trace->events, event)] &&
            !(event->attr.sample_type & PERF_SAMPLE_CPU))
            return error_create("%s: its samples do not say which CPU they ran on; record with "
                                "perf record --sample-cpu",
                                trace->path);
    return nullptr;
}

struct error *sample_reader_create(struct replay *replay, unsigned needs,
                                   struct sample_reader **reader) {
    if (detail_for(needs) < replay->trace->detail)
        abort();
    struct sample_reader *made = allocate_zeroed(1, sizeof *made);
    *made = (struct sample_reader){replay, needs};
    made->workers = allocate_zeroed(replay->workers->count, sizeof *made->workers);
    for (unsigned i = 0; i < replay->workers->count; i++)
        census_init(&made->workers[i].census, replay->trace);
    struct error *error = choose_events(replay, &made->event_names);
    if (error || (error = check_cpus_known(made))) {
        sample_reader_destroy(made);
        return error;
    }
    if (needs & NEED_SYMBOLS)
        binaries_prefetch_kernel(replay->binaries);
    if (needs & NEED_CALLERS)
        made->late_chains = late_chains_find(replay->trace, replay->workers);
    made->counter_starts = counter_starts_find(replay->trace, replay->workers);
    *reader = made;
    return nullptr;
}

void sample_reader_destroy(struct sample_reader *reader) {
    if (!reader)
        return;
    for (unsigned i = 0; i < reader->replay->workers->count; i++) {
        chunk_reader_deinit(&reader->workers[i].chunks);
        deferred_chains_deinit(&reader->workers[i].deferred);
        vector_deinit(&reader->workers[i].calls);
        census_deinit(&reader->workers[i].census);
    }
    late_chains_destroy(reader->late_chains);
    counter_starts_destroy(reader->counter_starts, reader->replay->trace);
    vector_deinit(&reader->event_names);
    free(reader->workers);
    free(reader);
}

const u32_vector *sample_reader_events(const struct sample_reader *reader) {
    return &reader->event_names;
}

void sample_reader_census(const struct sample_reader *reader, struct census *census) {
    census_init(census, reader->replay->trace);
    for (unsigned i = 0; i < reader->replay->workers->count; i++)
        census_merge(census, &reader->workers[i].census);
}

static bool holds_nothing_selected(const struct replay *replay, const struct trace_chunk *chunk) {
    return (chunk->ring != NO_ID && !replay_selects_cpu(replay, chunk->ring)) ||
           (replay->trace->times_known &&
            (chunk->last_time < replay->window.from || chunk->first_time >= replay->window.to));
}

static bool is_selected(const struct replay *replay, const struct record_origin *origin) {
    return origin->time >= replay->window.from && origin->time <= replay->window.to - 1 &&
           replay_selects_cpu(replay, origin->cpu);
}

static void visit_counters(struct sample_reader *reader, size_t chunk, const struct sample *sample,
                           sample_visitor *visit, void *argument) {
    const struct event_table *events = &reader->replay->trace->events;
    struct counter_reader counters;
    counter_reader_init(&counters, sample->origin.event->attr.read_format, sample->counters);
    for (struct counter_value counter; counter_reader_next(&counters, &counter);) {
        uint64_t gain = counter_gain(&reader->counter_starts[chunk], sample, counter);
        const struct event *event =
            counter.id ? event_by_id(events, counter.id) : sample->origin.event;
        name_id name = event ? reader->event_names.items[event_index(events, event)] : NAME_NONE;
        if (gain && name && is_selected(reader->replay, &sample->origin))
            visit(argument, sample, name, gain);
    }
}

void sample_reader_read(struct sample_reader *reader, size_t chunk, unsigned worker,
                        sample_visitor *visit, void *argument) {
    const struct trace *trace = reader->replay->trace;
    struct worker_state *state = &reader->workers[worker];
    if (holds_nothing_selected(reader->replay, &trace->chunks.items[chunk]))
        return;
    // A census alone reads everything, so that it finds any damage.
    state->chunks.detail = visit ? detail_for(reader->needs) : WHOLE_SAMPLES;
    struct span bytes = trace_read_records(trace, chunk, &state->chunks);
    deferred_chains_enter(&state->deferred, trace, reader->late_chains, bytes);
    struct cursor records = cursor_over(bytes);
    bool broken = false;
    uint32_t sideband_before = trace->chunks.items[chunk].sideband_before;
    for (struct record record; record_next(&records, &record);) {
        struct sample sample;
        if (record.type != PERF_RECORD_SAMPLE) {
            census_count_record(&state->census, &record);
            if (record_is_sideband(record.type))
                sideband_before += (uint32_t)(record_bytes(&record).size / 8);
            continue;
        }
        if (!sample_decode_head(&trace->events, &record, &sample)) {
            broken = true;
            continue;
        }
        uint32_t event = event_index(&trace->events, sample.origin.event);
        census_count_sample(&state->census, event, sample.origin.time);
        sample.origin.sideband_before = sideband_before;
        if (sample.origin.cpu == NO_ID)
            sample.origin.cpu = trace->chunks.items[chunk].ring;
        name_id name = reader->event_names.items[event];
        bool has_counters = event_samples_counters(sample.origin.event);
        if (!visit || (!has_counters && (!name || !is_selected(reader->replay, &sample.origin))))
            continue;
        if (has_counters || needs_sample_tail(reader->needs, &sample)) {
            if (!sample_decode_tail(&sample)) {
                broken = true;
                continue;
            }
            deferred_chains_join(&state->deferred, &sample);
            if (event_has_call_branches(sample.origin.event))
                chain_from_call_branches(&sample, &state->calls);
        }
        if (has_counters)
            visit_counters(reader, chunk, &sample, visit, argument);
        else
            visit(argument, &sample, name, sample.period);
    }
    if (broken || records.overrun)
        trace_note_broken_record(trace);
}
