#include "analyzer/states/roles.h"

#include "src/parse.h"

#define KTHREADD_PID 2
#define STACK_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN)

static bool has_tracepoint(const struct roles *roles, size_t events, enum tracepoint_kind kind) {
    for (size_t i = 0; i < events; i++)
        if (roles->by_event[i].tracepoint.kind == kind)
            return true;
    return false;
}

static void parse_tracepoints(struct roles *roles, const struct trace *trace) {
    CLEANUP(map_deinit) struct map facts = {};
    tracepoint_facts_index(trace, &facts);
    vector_for_each (event, &trace->events.list) {
        uint64_t found = map_get(&facts, event->attr.config);
        if (found && event->attr.type == PERF_TYPE_TRACEPOINT &&
            event->attr.sample_type & PERF_SAMPLE_RAW)
            roles->by_event[event_index(&trace->events, event)].tracepoint =
                tracepoint_parse(&trace->facts.items[found - 1]);
    }
}

// Finds the event that tells the switches, and from it whose they are.
static const struct event *find_switch_source(struct roles *roles, const struct trace *trace) {
    const struct event *source = nullptr;
    vector_for_each (event, &trace->events.list) {
        const struct role *role = &roles->by_event[event_index(&trace->events, event)];
        if (event->attr.context_switch)
            return event;
        if (!source && role->tracepoint.kind == TRACEPOINT_SWITCH && event->flags & EVENT_CPU_WIDE)
            source = event;
    }
    return source;
}

static bool samples_each(const struct event *event) {
    return event->attr.sample_period == 1 && !event->attr.freq && !event->attr.exclude_kernel;
}

static void assign_role(struct roles *roles, const struct event *event, struct role *role,
                        bool has_waking) {
    enum tracepoint_kind tracepoint = role->tracepoint.kind;
    bool cgroup_switch = event_is_software(event, SOFTWARE_CGROUP_SWITCHES);
    bool at_switch = cgroup_switch || event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES);
    if (tracepoint == TRACEPOINT_SWITCH || (at_switch && roles->switch_records))
        role->kind = ROLE_SWITCH;
    // sched_wakeup tells the same as sched_waking, but later and often not as the waker.
    else if (tracepoint && (tracepoint != TRACEPOINT_WAKEUP || !has_waking))
        role->kind = ROLE_WAKEUP;
    else if (event->flags & EVENT_PROFILED && !at_switch)
        role->kind = ROLE_SIGHTING;
    role->marks_cgroup_switch = role->kind == ROLE_SWITCH && cgroup_switch && samples_each(event);
    role->gives_stack = role->kind == ROLE_WAKEUP && event->attr.sample_type & STACK_FIELDS;

    struct states_coverage *coverage = &roles->coverage;
    roles->cgroup_switches |= role->marks_cgroup_switch;
    coverage->cgroups |= role->kind && event->attr.sample_type & PERF_SAMPLE_CGROUP;
    coverage->sleep_kinds |= tracepoint == TRACEPOINT_SWITCH;
    if (role->kind == ROLE_WAKEUP && tracepoint != TRACEPOINT_WAKEUP_NEW) {
        coverage->wakeups = true;
        coverage->all_wakeups |= event->flags & EVENT_CPU_WIDE;
    }
}

static bool fires_at_each_switch(const struct event *event, const struct role *role) {
    return role->kind == ROLE_SWITCH && !event->attr.exclude_kernel && event->attr.sample_period &&
           !event_is_software(event, SOFTWARE_CGROUP_SWITCHES);
}

// Of several events with stacks, the first with a call chain.
static void choose_switch_stacks(struct roles *roles, const struct event_table *events) {
    uint64_t best = 0;
    struct role *chosen = nullptr;
    vector_for_each (event, &events->list) {
        struct role *role = &roles->by_event[event_index(events, event)];
        uint64_t fields = event->attr.sample_type & STACK_FIELDS;
        if (fires_at_each_switch(event, role) && fields > best) {
            best = fields;
            chosen = role;
        }
    }
    roles->switch_chains = best & PERF_SAMPLE_CALLCHAIN;
    if (chosen)
        roles->coverage.switch_stacks = chosen->gives_stack = true;
}

static void choose_counters(struct roles *roles, const struct trace *trace) {
    const struct event_table *events = &trace->events;
    uint32_t leader = NO_ID;
    vector_for_each (event, &events->list)
        if (leader == NO_ID && event->attr.sample_type & PERF_SAMPLE_READ && samples_each(event) &&
            fires_at_each_switch(event, &roles->by_event[event_index(events, event)]) &&
            event->attr.read_format & PERF_FORMAT_ID)
            leader = event_index(events, event);
    AUTO_FREE bool *has_totals = allocate_zeroed(events->list.count, sizeof *has_totals);
    vector_for_each (fact, &trace->facts)
        if (fact->kind == FACT_COUNTER && fact->counter.event < events->list.count)
            has_totals[fact->counter.event] = true;

    struct states_coverage *coverage = &roles->coverage;
    for (uint32_t i = 0; i < events->list.count && coverage->counter_count < MAX_COUNTERS; i++) {
        const struct event *event = &events->list.items[i];
        if (leader == NO_ID ? has_totals[i] && !event->attr.sample_period
                            : event->leader == leader && i != leader) {
            coverage->counters[coverage->counter_count++] = i;
            roles->by_event[i].counter = coverage->counter_count;
        }
    }
    if (leader != NO_ID && coverage->counter_count)
        coverage->counters_at_switches = roles->by_event[leader].reads_counters = true;
}

static void mark_mere_counters(struct roles *roles, const struct event_table *events) {
    vector_for_each (event, &events->list) {
        const struct role *role = &roles->by_event[event_index(events, event)];
        if (role->kind != ROLE_SWITCH || !role->gives_stack || !samples_each(event) ||
            !(event->attr.sample_type & PERF_SAMPLE_CGROUP))
            continue;
        for (struct role *other = roles->by_event; other < roles->by_event + events->list.count;
             other++)
            other->only_counts = other != role && other->reads_counters && !other->tracepoint.kind;
    }
}

static size_t count_cpus(const struct trace *trace, const char *property) {
    AUTO_VECTOR u32_vector cpus = {};
    error_destroy(parse_cpu_list(trace_property(trace, property), &cpus));
    return cpus.count;
}

static bool misses_cpus(const struct trace *trace) {
    size_t recorded = count_cpus(trace, "cpus");
    return recorded && recorded < count_cpus(trace, "online_cpus");
}

// A perf.data does not say. But one of whole CPUs lists every thread that perf could see.
static bool is_nested(const struct replay *replay, bool whole_cpus) {
    if (strcmp(replay->trace->format, "cgz") == 0 || !whole_cpus)
        return replay->in_pid_namespace;
    const struct history *history = &replay->history;
    name_id second = history_find_task(history, KTHREADD_PID, KTHREADD_PID, 0).comm;
    return history_find_task(history, 1, 1, 0).thread &&
           strcmp(catalog_name(replay->catalog, second), "kthreadd") != 0;
}

void roles_init(struct roles *roles, const struct replay *replay) {
    const struct trace *trace = replay->trace;
    size_t events = trace->events.list.count;
    *roles = (struct roles){.by_event = allocate_zeroed(events, sizeof *roles->by_event)};
    parse_tracepoints(roles, trace);
    const struct event *source = find_switch_source(roles, trace);
    if (source) {
        roles->coverage.switches = true;
        roles->coverage.whole_cpus = source->flags & EVENT_CPU_WIDE;
        roles->coverage.misses_cpus = misses_cpus(trace);
        roles->names_cpus = source->attr.sample_type & PERF_SAMPLE_CPU || !trace->chunks.count ||
                            trace->chunks.items[0].ring != NO_ID;
        roles->switch_records = source->attr.context_switch;
        roles->per_task = !(source->flags & (EVENT_CPU_WIDE | EVENT_CGROUP));
        roles->follows_children =
            roles->per_task ? source->attr.inherit : roles->coverage.whole_cpus;
    }
    bool has_waking = has_tracepoint(roles, events, TRACEPOINT_WAKING);
    for (size_t i = 0; i < events; i++)
        assign_role(roles, &trace->events.list.items[i], &roles->by_event[i], has_waking);
    roles->global_ids = roles->coverage.sleep_kinds;
    roles->coverage.all_wakeups &= !roles->coverage.misses_cpus;
    roles->nested = is_nested(replay, roles->coverage.whole_cpus);
    roles->coverage.cgroup_switches =
        roles->cgroup_switches || (roles->coverage.cgroups && !roles->per_task);
    roles->coverage.unsure_idle = roles->coverage.whole_cpus && roles->nested && !roles->global_ids;
    choose_switch_stacks(roles, &trace->events);
    choose_counters(roles, trace);
    mark_mere_counters(roles, &trace->events);
}

void roles_deinit(struct roles *roles) {
    free(roles->by_event);
}

struct states_coverage states_coverage(const struct replay *replay) {
    CLEANUP(roles_deinit) struct roles roles;
    roles_init(&roles, replay);
    return roles.coverage;
}
