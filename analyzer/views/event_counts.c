#include "analyzer/views/event_counts.h"

#include "analyzer/replay/event_choice.h"
#include "analyzer/replay/samples.h"
#include "analyzer/states/actor_filter.h"

// What the switches themselves tell. They are the first events, where a trace has switches.
enum {
    CPU_TIME,
    CONTEXT_SWITCHES,
    CGROUP_SWITCHES,
    MIGRATIONS
};

#define NOT_COUNTED SIZE_MAX

struct counting {
    struct event_counts *counts;
    struct replay *replay;
    uint64_t start; // Of the trace.
    struct actor_filter filter;
    uint32_t counter_count;
    size_t counter_events[MAX_COUNTERS];
    pthread_mutex_t lock; // For samples, which come from all workers.
    struct map event_by_name;
};

void event_counts_deinit(struct event_counts *counts) {
    vector_for_each (row, &counts->rows)
        vector_deinit(&row->counts);
    vector_deinit(&counts->rows);
    vector_deinit(&counts->events);
    map_deinit(&counts->row_by_place);
}

size_t event_counts_find(const struct event_counts *counts, const char *name) {
    size_t index = 0;
    while (index < counts->events.count && strcmp(counts->events.items[index].name, name) != 0)
        index++;
    return index;
}

uint64_t event_count(const struct event_counts *counts, const struct count_row *row, size_t event) {
    uint64_t count = event < row->counts.count ? row->counts.items[event] : 0;
    if (!count || !counts->events.items[event].counted_ns)
        return count;
    return (uint64_t)((__uint128_t)count * counts->events.items[event].enabled_ns /
                      counts->events.items[event].counted_ns);
}

static size_t add_event(struct event_counts *counts, const char *name, enum count_source source,
                        bool is_time) {
    size_t index = event_counts_find(counts, name);
    if (index == counts->events.count)
        vector_push(&counts->events, (struct counted_event){name, source, is_time});
    return index;
}

static u64_vector *row_at(struct event_counts *counts, size_t period, uint32_t cpu) {
    cpu = counts->by_cpu ? cpu : 0;
    uint64_t found = map_get(&counts->row_by_place, pair_key((uint32_t)period, cpu));
    if (!found) {
        vector_push(&counts->rows, (struct count_row){(uint32_t)period, cpu});
        found = counts->rows.count;
        map_set(&counts->row_by_place, pair_key((uint32_t)period, cpu), found);
    }
    u64_vector *row = &counts->rows.items[found - 1].counts;
    vector_cover(row, counts->events.count - 1);
    return row;
}

static void spread(struct event_counts *counts, size_t event, uint32_t cpu, struct time_span span,
                   uint64_t amount) {
    if (!amount)
        return;
    const struct periods *periods = &counts->periods;
    for (size_t i = period_of(periods, span.from); i <= period_of(periods, span.to); i++)
        row_at(counts, i, cpu)->items[event] += period_share(periods, i, span, amount);
}

static void count_at(struct event_counts *counts, size_t event, uint32_t cpu, uint64_t time) {
    if (counts->events.items[event].source == FROM_SWITCHES)
        row_at(counts, period_of(&counts->periods, time), cpu)->items[event]++;
}

static void on_slice(void *argument, const struct slice *slice) {
    struct counting *counting = argument;
    if (!actor_passes(&counting->filter, slice->holder))
        return;
    if (slice->holder->kind == ACTOR_THREAD || slice->holder->kind == ACTOR_OUTSIDER)
        spread(counting->counts, CPU_TIME, slice->cpu, slice->span,
               slice->span.to - slice->span.from);
    if (slice->switched)
        count_at(counting->counts, CONTEXT_SWITCHES, slice->cpu, slice->span.to);
    if (slice->cgroup_switched)
        count_at(counting->counts, CGROUP_SWITCHES, slice->cpu, slice->span.to);
    if (slice->migrated)
        count_at(counting->counts, MIGRATIONS, slice->cpu, slice->span.from);
}

static void on_counters(void *argument, const struct counter_gains *gains) {
    struct counting *counting = argument;
    if (!actor_passes(&counting->filter, gains->owner))
        return;
    uint64_t enabled_ns = gains->span.to - gains->span.from;
    for (size_t i = 0; i < counting->counter_count; i++) {
        size_t event = counting->counter_events[i];
        if (event == NOT_COUNTED)
            continue;
        spread(counting->counts, event, gains->cpu, gains->span, gains->values[i]);
        counting->counts->events.items[event].enabled_ns += enabled_ns;
        counting->counts->events.items[event].counted_ns +=
            gains->multiplexed ? gains->counted_ns : enabled_ns;
    }
}

// Adds what a total gained between two readings, or the part of that inside the periods.
static void add_gain(struct event_counts *counts, size_t event, const struct fact *before,
                     const struct fact *after, bool whole_trace) {
    struct time_span span = {before->time, max_u64(before->time + 1, after->time)};
    uint64_t gain = after->counter.value - min_u64(before->counter.value, after->counter.value);
    if (!whole_trace) {
        struct time_span inside = time_span_overlap(span, counts->periods.span);
        gain = (uint64_t)((__uint128_t)gain * (inside.to - inside.from) / (span.to - span.from));
        span = inside;
    }
    spread(counts, event, (uint32_t)after->counter.cpu, span, gain);
    counts->events.items[event].enabled_ns +=
        after->counter.enabled_ns - before->counter.enabled_ns;
    counts->events.items[event].counted_ns +=
        after->counter.running_ns - before->counter.running_ns;
}

static void count_totals(struct counting *counting, bool whole_trace) {
    const struct trace *trace = counting->replay->trace;
    struct event_counts *counts = counting->counts;
    CLEANUP(map_deinit) struct map latest = {0};
    for (size_t i = 0; i < trace->facts.count; i++) {
        const struct fact *fact = &trace->facts.items[i];
        if (fact->kind != FACT_COUNTER || fact->counter.event >= trace->events.list.count ||
            !replay_selects_cpu(counting->replay, (uint32_t)fact->counter.cpu))
            continue;
        const struct event *source = &trace->events.list.items[fact->counter.event];
        size_t event = event_counts_find(counts, source->name);
        uint64_t key = pair_key((uint32_t)fact->counter.event, (uint32_t)fact->counter.cpu);
        uint64_t before = map_get(&latest, key);
        map_set(&latest, key, i + 1);
        if (!before || event == counts->events.count ||
            counts->events.items[event].source != FROM_TOTALS)
            continue;
        add_gain(counts, event, &trace->facts.items[before - 1], fact, whole_trace);
        // An event on a task is enabled also while the task runs elsewhere, so it is never scaled.
        if (!(source->flags & (EVENT_CPU_WIDE | EVENT_CGROUP)))
            counts->events.items[event].counted_ns = 0;
    }
}

// The kernel's totals miss nothing, even where records were lost, so they serve the whole trace.
// They serve a part of it only where nothing finer was recorded.
static void plan_totals(struct counting *counting, bool whole_trace) {
    const struct trace *trace = counting->replay->trace;
    bool finished = trace_fact(trace, FACT_STOP);
    struct event_counts *counts = counting->counts;
    vector_for_each (fact, &trace->facts) {
        if (fact->kind != FACT_COUNTER || fact->counter.event >= trace->events.list.count)
            continue;
        const struct event *source = &trace->events.list.items[fact->counter.event];
        size_t event = add_event(counts, source->name, FROM_TOTALS, event_is_clock(source));
        if (whole_trace && finished && counts->periods.count == 1 && event != CPU_TIME &&
            !source->attr.exclude_kernel)
            counts->events.items[event].source = FROM_TOTALS;
    }
}

static void plan_switches(struct counting *counting, const struct states_coverage *coverage) {
    struct event_counts *counts = counting->counts;
    add_event(counts, "task-clock", FROM_SWITCHES, true);
    add_event(counts, "context-switches", FROM_SWITCHES, false);
    add_event(counts, "cgroup-switches", coverage->cgroups ? FROM_SWITCHES : UNAVAILABLE, false);
    add_event(counts, "cpu-migrations", FROM_SWITCHES, false);
    for (size_t i = 0; coverage->counters_at_switches && i < coverage->counter_count; i++) {
        const struct event *source =
            &counting->replay->trace->events.list.items[coverage->counters[i]];
        counting->counter_events[counting->counter_count++] =
            add_event(counts, source->name, FROM_SWITCHES, event_is_clock(source));
    }
}

static struct error *count_switches(struct counting *counting, struct census *census) {
    bool any_counter = false;
    for (size_t i = 0; i < counting->counter_count; i++) {
        size_t *event = &counting->counter_events[i];
        if (*event <= MIGRATIONS || counting->counts->events.items[*event].source != FROM_SWITCHES)
            *event = NOT_COUNTED;
        any_counter |= *event != NOT_COUNTED;
    }
    struct observer observer = {counting, .slice = on_slice,
                                .counters = any_counter ? on_counters : NULL};
    return observe_states(counting->replay, &observer, census);
}

static void on_stack(void *argument, unsigned worker, const struct weighted_stack *stack) {
    (void)worker;
    struct counting *counting = argument;
    struct event_counts *counts = counting->counts;
    const struct stack_context *context = stack->context;
    uint64_t event = map_get(&counting->event_by_name, context->event);
    if (!event || context->idle ||
        !task_filter_passes(counting->filter.tasks, counting->replay->catalog, context))
        return;
    pthread_mutex_lock(&counting->lock);
    size_t period = period_of(&counts->periods, counting->start + context->time);
    row_at(counts, period, context->cpu)->items[event - 1] += stack->amount.weight;
    pthread_mutex_unlock(&counting->lock);
}

static struct error *count_samples(struct counting *counting, struct census *census) {
    struct replay *replay = counting->replay;
    struct event_counts *counts = counting->counts;
    AUTO_VECTOR u32_vector names = {0};
    RETURN_IF_ERROR(choose_events(replay, &names));
    for (size_t i = 0; i < names.count; i++) {
        size_t event =
            names.items[i]
                ? add_event(counts, catalog_name(replay->catalog, names.items[i]), FROM_SAMPLES,
                            event_is_clock(&replay->trace->events.list.items[i]))
                : NOT_COUNTED;
        if (event != NOT_COUNTED && counts->events.items[event].source == FROM_SAMPLES)
            map_set(&counting->event_by_name, names.items[i], event + 1);
    }
    unsigned needs = task_filter_needs(counting->filter.tasks) | (counts->by_cpu ? NEED_CPU : 0) |
                     (counts->periods.count > 1 ? NEED_TIME : 0);
    return weigh_samples(replay, needs, &(struct stack_sink){on_stack, counting}, census);
}

static int compare_rows(const void *left, const void *right) {
    const struct count_row *a = left, *b = right;
    return compare_u64(pair_key(a->period, a->cpu), pair_key(b->period, b->cpu));
}

struct error *event_counts_init(struct event_counts *counts, struct analysis *analysis,
                                bool by_cpu) {
    const struct settings *settings = analysis->settings;
    struct replay *replay = analysis->replays.items[0];
    *counts = (struct event_counts){.by_cpu = by_cpu};
    RETURN_IF_ERROR(periods_init(&counts->periods, states_span(replay), settings->interval_ns));
    struct counting counting = {counts, replay, replay_span(replay).from};
    actor_filter_init(&counting.filter, &settings->tasks, replay);
    struct states_coverage coverage = states_coverage(replay);
    bool whole_trace = !time_filter_is_set(&settings->selection.time);
    if (coverage.switches)
        plan_switches(&counting, &coverage);
    if (counting.filter.passes_all) {
        plan_totals(&counting, whole_trace);
        count_totals(&counting, whole_trace);
    }
    CLEANUP(census_deinit) struct census census = {0};
    struct error *error =
        coverage.switches ? count_switches(&counting, &census) : count_samples(&counting, &census);
    if (!error)
        census_note_gaps(&census, replay, &analysis->notes);
    for (size_t period = 0; !by_cpu && counts->events.count && period < counts->periods.count;
         period++)
        row_at(counts, period, 0);
    vector_sort(&counts->rows, compare_rows);
    actor_filter_deinit(&counting.filter);
    map_deinit(&counting.event_by_name);
    return error;
}
