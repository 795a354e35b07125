#include "analyzer/accounts/event_counts.h"

#include "analyzer/accounts/totals.h"
#include "analyzer/replay/event_choice.h"
#include "analyzer/replay/samples.h"
#include "analyzer/states/actor_filter.h"

// What the switches themselves tell. They are the first events, where a trace has switches.
enum {
    CPU_TIME,
    CONTEXT_SWITCHES,
    CGROUP_SWITCHES,
    MIGRATIONS,
    SWITCH_EVENTS
};

#define NOT_COUNTED SIZE_MAX
// A task's counters stop a moment ahead of its switch: up to this part of its time is no sharing.
#define TASK_TIME_SLACK 8

struct place {
    uint32_t cpu;
    name_id group;
};

struct counting {
    struct event_counts *counts;
    struct replay *replay;
    const struct account_options *options;
    unsigned needs;
    struct actor_filter filter;
    struct groups groups;
    struct map places; // Numbers them from 1.
    struct map rows;   // By period and place: the index, plus one.
    struct count_row *latest;
    uint32_t counter_count;
    size_t counter_events[MAX_COUNTERS];
    bool multiplexed;
    pthread_mutex_t lock; // For samples, which come from all workers.
    struct map event_by_name;
    uint64_t start; // Of the trace.
};

void event_counts_deinit(struct event_counts *counts) {
    vector_for_each (row, &counts->rows)
        vector_deinit(&row->tallies);
    vector_deinit(&counts->rows);
    vector_deinit(&counts->events);
}

static enum count_unit unit_of(const struct event *event) {
    if (event_is_clock(event))
        return UNIT_NS;
    if (event_counts_cycles(event))
        return UNIT_CYCLES;
    return event_counts_instructions(event) ? UNIT_INSTRUCTIONS : UNIT_EVENTS;
}

// An event that is there already keeps its source.
static size_t add_event(struct event_counts *counts, const char *name, enum count_source source,
                        enum count_unit unit) {
    for (size_t i = 0; i < counts->events.count; i++)
        if (strcmp(counts->events.items[i].name, name) == 0)
            return i;
    vector_push(&counts->events, (struct counted_event){name, source, unit});
    return counts->events.count - 1;
}

static void find_row(struct counting *counting, uint32_t period, struct place place) {
    uint64_t place_key = pair_key(place.cpu, place.group);
    if (!map_get(&counting->places, place_key))
        map_set(&counting->places, place_key, counting->places.count + 1);
    uint64_t key = pair_key(period, (uint32_t)map_get(&counting->places, place_key));
    struct event_counts *counts = counting->counts;
    if (!map_get(&counting->rows, key)) {
        vector_push(&counts->rows, (struct count_row){period, place.cpu, place.group});
        map_set(&counting->rows, key, counts->rows.count);
    }
    counting->latest = &counts->rows.items[map_get(&counting->rows, key) - 1];
}

static inline struct tally *tally_at(struct counting *counting, size_t period, struct place place,
                                     size_t event) {
    const struct count_row *row = counting->latest;
    if (!row || row->period != period || row->cpu != place.cpu || row->group != place.group)
        find_row(counting, (uint32_t)period, place);
    vector_cover(&counting->latest->tallies, event);
    return &counting->latest->tallies.items[event];
}

static inline struct place place_of(struct counting *counting, uint32_t cpu,
                                    const struct actor *actor) {
    struct place place = {counting->needs & NEED_CPU ? cpu : 0};
    if (counting->needs & NEED_CGROUP) {
        struct groups *groups = &counting->groups;
        uint32_t group =
            group_within_levels(groups, group_of(groups, actor), counting->options->levels);
        place.group = groups->list.items[group].name;
    }
    return place;
}

static inline void spread(struct counting *counting, size_t event, struct place place,
                          struct time_span span, struct tally gain) {
    const struct periods *periods = &counting->counts->periods;
    size_t first = period_of(periods, span.from), last = period_of(periods, span.to);
    for (size_t i = first; i <= last; i++) {
        struct tally *tally = tally_at(counting, i, place, event);
        tally->count += period_share(periods, i, span, gain.count);
        tally->enabled_ns += period_share(periods, i, span, gain.enabled_ns);
        tally->counted_ns += period_share(periods, i, span, gain.counted_ns);
    }
}

static inline void count_at(struct counting *counting, size_t event, struct place place,
                            uint64_t time) {
    if (counting->counts->events.items[event].source == FROM_SWITCHES)
        tally_at(counting, period_of(&counting->counts->periods, time), place, event)->count++;
}

static void on_slice(void *argument, const struct slice *slice) {
    struct counting *counting = argument;
    if (!actor_passes(&counting->filter, slice->holder))
        return;
    struct place place = place_of(counting, slice->cpu, slice->holder);
    // Its enabled time is what the counters are scaled up to.
    uint64_t ns = slice->span.to - slice->span.from;
    bool is_task = slice->holder->kind == ACTOR_THREAD || slice->holder->kind == ACTOR_OUTSIDER;
    spread(counting, CPU_TIME, place, slice->span, (struct tally){is_task ? ns : 0, ns, ns});
    if (slice->switched)
        count_at(counting, CONTEXT_SWITCHES, place, slice->span.to);
    if (slice->cgroup_switched)
        count_at(counting, CGROUP_SWITCHES, place, slice->span.to);
    if (slice->migrated)
        count_at(counting, MIGRATIONS, place, slice->span.from);
}

static void on_counters(void *argument, const struct counter_gains *gains) {
    struct counting *counting = argument;
    counting->multiplexed |= gains->multiplexed;
    if (!actor_passes(&counting->filter, gains->owner) ||
        (counting->needs & NEED_CGROUP && gains_need_no_owner(gains)))
        return;
    struct place place = place_of(counting, gains->cpu, gains->owner);
    for (size_t i = 0; i < counting->counter_count; i++)
        if (counting->counter_events[i] != NOT_COUNTED)
            spread(counting, counting->counter_events[i], place, gains->span,
                   (struct tally){gains->values[i], 0, gains->counted_ns});
}

static void plan_switches(struct counting *counting, const struct states_coverage *coverage) {
    struct event_counts *counts = counting->counts;
    add_event(counts, "task-clock", FROM_SWITCHES, UNIT_NS);
    add_event(counts, "context-switches", FROM_SWITCHES, UNIT_EVENTS);
    add_event(counts, "cgroup-switches", coverage->cgroup_switches ? FROM_SWITCHES : UNAVAILABLE,
              UNIT_EVENTS);
    add_event(counts, "cpu-migrations", FROM_SWITCHES, UNIT_EVENTS);
    for (size_t i = 0; coverage->counters_at_switches && i < coverage->counter_count; i++) {
        const struct event *source =
            &counting->replay->trace->events.list.items[coverage->counters[i]];
        counting->counter_events[counting->counter_count++] =
            add_event(counts, source->name, FROM_SWITCHES, unit_of(source));
    }
}

// The kernel's totals miss nothing, even where records were lost, so they serve the whole trace.
// They serve a part of it only where nothing finer was recorded.
static void count_totals(struct counting *counting, bool has_switches) {
    struct replay *replay = counting->replay;
    struct event_counts *counts = counting->counts;
    bool is_whole = !time_filter_is_set(&replay->selection->time) &&
                    trace_fact(replay->trace, FACT_STOP) && counts->periods.count == 1;
    AUTO_VECTOR total_gain_vector gains = {};
    list_total_gains(replay, &gains);
    vector_for_each (gain, &gains) {
        const struct event *source = &replay->trace->events.list.items[gain->event];
        size_t event = add_event(counts, source->name, FROM_TOTALS, unit_of(source));
        // Without the kernel's side, switches and migrations count as 0.
        bool switches_know_better = has_switches && event < SWITCH_EVENTS &&
                                    (event == CPU_TIME || source->attr.exclude_kernel);
        if (is_whole && !switches_know_better)
            counts->events.items[event].source = FROM_TOTALS;
        counts->events.items[event].has_task_times |=
            has_switches && is_whole && gain->on_tasks && gain->enabled_ns;
        if (counts->events.items[event].source == FROM_TOTALS)
            spread(counting, event, (struct place){counting->needs & NEED_CPU ? gain->cpu : 0},
                   gain->span,
                   (struct tally){gain->value, gain->on_tasks ? 0 : gain->enabled_ns,
                                  gain->counted_ns});
    }
}

static struct error *count_switches(struct counting *counting, struct census *census) {
    struct event_counts *counts = counting->counts;
    counting->multiplexed = totals_show_multiplexing(counting->replay);
    bool any_counter = false;
    for (size_t i = 0; i < counting->counter_count; i++) {
        size_t *event = &counting->counter_events[i];
        if (*event < SWITCH_EVENTS || counts->events.items[*event].source != FROM_SWITCHES)
            *event = NOT_COUNTED;
        any_counter |= *event != NOT_COUNTED;
    }
    struct observer observer = {counting, .slice = on_slice,
                                .counters = any_counter ? on_counters : nullptr};
    return observe_states(counting->replay, &observer, census);
}

static void on_stack(void *argument, unsigned, const struct weighted_stack *stack) {
    struct counting *counting = argument;
    const struct stack_context *context = stack->context;
    uint64_t event = map_get(&counting->event_by_name, context->event);
    if (!event || context->idle ||
        !task_filter_passes(counting->filter.tasks, counting->replay->catalog, context))
        return;
    struct place place = {counting->needs & NEED_CPU ? context->cpu : 0};
    if (counting->needs & NEED_CGROUP)
        place.group =
            group_name(counting->options->grouping,
                       (struct cgroup_names){context->cgroup, context->container, context->pod});
    const struct periods *periods = &counting->counts->periods;
    pthread_mutex_lock(&counting->lock);
    size_t period = period_of(periods, counting->start + context->time);
    tally_at(counting, period, place, event - 1)->count += stack->amount.weight;
    pthread_mutex_unlock(&counting->lock);
}

static struct error *count_samples(struct counting *counting, struct census *census) {
    struct replay *replay = counting->replay;
    struct event_counts *counts = counting->counts;
    AUTO_VECTOR u32_vector names = {};
    RETURN_IF_ERROR(choose_events(replay, &names));
    for (size_t i = 0; i < names.count; i++) {
        if (!names.items[i])
            continue;
        size_t event = add_event(counts, catalog_name(replay->catalog, names.items[i]),
                                 FROM_SAMPLES, unit_of(&replay->trace->events.list.items[i]));
        if (counts->events.items[event].source == FROM_SAMPLES)
            map_set(&counting->event_by_name, names.items[i], event + 1);
    }
    counting->start = replay_span(replay).from;
    unsigned needs = task_filter_needs(counting->filter.tasks) | counting->needs |
                     (counts->periods.count > 1 ? NEED_TIME : 0);
    return weigh_samples(replay, needs, &(struct stack_sink){on_stack, counting}, census);
}

static int compare_rows(const void *left, const void *right, void *catalog) {
    const struct count_row *a = left, *b = right;
    int order = compare_u64(pair_key(a->period, a->cpu), pair_key(b->period, b->cpu));
    return order ? order : strcmp(catalog_name(catalog, a->group), catalog_name(catalog, b->group));
}

static void complete_rows(struct counting *counting) {
    struct event_counts *counts = counting->counts;
    if (!counts->events.count)
        return;
    for (uint32_t period = 0; !counting->needs && period < counts->periods.count; period++)
        find_row(counting, period, (struct place){});
    vector_for_each (row, &counts->rows) {
        vector_cover(&row->tallies, counts->events.count - 1);
        struct tally *tallies = row->tallies.items;
        uint64_t cpu_ns = tallies[CPU_TIME].enabled_ns;
        for (size_t i = 0; i < counts->events.count; i++)
            if (counts->events.items[i].has_task_times &&
                tallies[i].counted_ns < cpu_ns - cpu_ns / TASK_TIME_SLACK)
                tallies[i].enabled_ns = cpu_ns;
        for (size_t i = 0; counting->multiplexed && i < counting->counter_count; i++)
            if (counting->counter_events[i] != NOT_COUNTED)
                tallies[counting->counter_events[i]].enabled_ns = cpu_ns;
    }
    if (counts->rows.count)
        qsort_r(counts->rows.items, counts->rows.count, sizeof(struct count_row), compare_rows,
                (void *)counting->replay->catalog);
}

struct error *event_counts_init(struct event_counts *counts, struct replay *replay,
                                const struct account_options *options, unsigned needs,
                                struct notes *notes) {
    *counts = (struct event_counts){};
    RETURN_IF_ERROR(periods_init(&counts->periods, states_span(replay), options->interval_ns));
    struct counting counting = {counts, replay, options, needs & (NEED_CPU | NEED_CGROUP)};
    actor_filter_init(&counting.filter, options->tasks, replay);
    groups_init(&counting.groups, &replay->history, options->grouping);
    struct states_coverage coverage = states_coverage(replay);
    if (coverage.switches)
        plan_switches(&counting, &coverage);
    if (counting.filter.passes_all && !(needs & NEED_CGROUP))
        count_totals(&counting, coverage.switches);
    CLEANUP(census_deinit) struct census census = {};
    struct error *error =
        coverage.switches ? count_switches(&counting, &census) : count_samples(&counting, &census);
    if (!error)
        census_note_gaps(&census, replay, notes);
    complete_rows(&counting);
    actor_filter_deinit(&counting.filter);
    groups_deinit(&counting.groups);
    map_deinit(&counting.places);
    map_deinit(&counting.rows);
    map_deinit(&counting.event_by_name);
    return error;
}
