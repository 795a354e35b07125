#include "analyzer/replay/replay.h"

struct time_span replay_span(struct replay *replay) {
    struct trace *trace = replay->trace;
    const struct fact *start = trace_fact(trace, FACT_START);
    const struct fact *stop = trace_fact(trace, FACT_STOP);
    trace_find_times(trace, replay->workers);
    struct time_span span = {UINT64_MAX, 0};
    vector_for_each (chunk, &trace->chunks) {
        if (chunk->last_time && !chunk->missing) {
            span.from = min_u64(span.from, chunk->first_time);
            span.to = max_u64(span.to, chunk->last_time);
        }
    }
    span.from = start ? start->time : min_u64(span.from, span.to);
    if (stop)
        span.to = stop->time;
    else if (trace->complete_until && trace->complete_until != UINT64_MAX)
        span.to = trace->complete_until;
    span.to = max_u64(span.from, span.to);
    return span;
}

bool replay_wall_clock(const struct replay *replay, uint64_t time, uint64_t *epoch_ns) {
    const struct fact *anchor = trace_fact(replay->trace, FACT_WALL_CLOCK);
    *epoch_ns = anchor ? anchor->wall_clock.epoch_ns + (time - anchor->time) : 0;
    return anchor;
}

static struct error *place_moment(struct replay *replay, struct moment moment, uint64_t *time) {
    struct time_span span = replay_span(replay);
    if (moment.kind == MOMENT_FROM_START) {
        // Beyond the end, it may well be a time that `script` printed, which counts from boot.
        bool from_boot = moment.ns > span.to - span.from &&
                         moment.ns + NS_PER_SECOND >= span.from &&
                         moment.ns <= span.to + NS_PER_SECOND;
        *time = from_boot ? moment.ns : span.from + moment.ns;
    } else if (moment.kind != MOMENT_OPEN) {
        uint64_t at_zero;
        if (!replay_wall_clock(replay, 0, &at_zero))
            return error_create("it does not know the wall clock; give --time in seconds from its "
                                "start, or record with perf record -k monotonic");
        if (moment.kind == MOMENT_OF_DAY)
            moment.ns = nearest_time_of_day(moment.ns, at_zero + span.from / 2 + span.to / 2);
        *time = max_u64(moment.ns, at_zero) - at_zero;
    }
    return nullptr;
}

static struct error *outside_the_trace(struct replay *replay) {
    struct time_span span = replay_span(replay);
    char start[WALL_CLOCK_TEXT_SIZE] = "";
    uint64_t epoch_ns;
    if (replay_wall_clock(replay, span.from, &epoch_ns))
        format_wall_clock(epoch_ns, start);
    return error_create("--time lies outside the trace, which covers %.3f s%s%s",
                        (double)(span.to - span.from) / NS_PER_SECOND, *start ? " from " : "",
                        start);
}

static struct error *place_window(struct replay *replay) {
    const struct time_filter *filter = &replay->selection->time;
    replay->window = ALL_TIME;
    if (!time_filter_is_set(filter))
        return nullptr;
    RETURN_IF_ERROR(place_moment(replay, filter->from, &replay->window.from));
    RETURN_IF_ERROR(place_moment(replay, filter->to, &replay->window.to));
    struct time_span span = replay_span(replay);
    if (replay->window.from > span.to ||
        replay->window.to <= max_u64(span.from, replay->window.from))
        return outside_the_trace(replay);
    return nullptr;
}

static struct error *replay_init(struct replay *replay, const char *path,
                                 const struct symbol_options *symbols) {
    RETURN_IF_ERROR(trace_open(path, replay->selection->detail, replay->workers, &replay->trace));
    RETURN_IF_ERROR(error_within(place_window(replay), "%s", path));
    RETURN_IF_ERROR(binaries_create(replay->trace, symbols, &replay->binaries));
    history_init(&replay->history, replay->trace, replay->binaries, replay->catalog,
                 replay->workers->progress);
    replay->unwind_rules = unwind_rules_create(replay->binaries, replay->trace);
    replay->sources = source_index_create(replay->binaries, replay->workers->count);
    replay->name = catalog_add_name(replay->catalog, path);
    replay->in_pid_namespace =
        strcmp(trace_property(replay->trace, "pid_namespace"), "nested") == 0;
    vector_for_each (cpu, &replay->selection->cpus)
        map_set(&replay->chosen_cpus, *cpu, true);
    return nullptr;
}

struct error *replay_open(const char *path, const struct selection *selection,
                          const struct symbol_options *symbols, const struct catalog *catalog,
                          const struct workers *workers, struct replay **replay) {
    struct replay *opened = allocate_zeroed(1, sizeof *opened);
    *opened = (struct replay){.catalog = catalog, .workers = workers, .selection = selection};
    struct error *error = replay_init(opened, path, symbols);
    if (error)
        replay_destroy(opened);
    *replay = error ? nullptr : opened;
    return error;
}

void replay_destroy(struct replay *replay) {
    if (!replay)
        return;
    source_index_destroy(replay->sources);
    unwind_rules_destroy(replay->unwind_rules);
    history_deinit(&replay->history);
    binaries_destroy(replay->binaries);
    trace_destroy(replay->trace);
    map_deinit(&replay->chosen_cpus);
    map_deinit(&replay->event_aliases);
    free(replay);
}
