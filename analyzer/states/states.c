#include "analyzer/states/states.h"

#include "analyzer/states/machine.h"
#include "analyzer/states/riders.h"
#include "analyzer/states/throttle_marks.h"
#include "src/parse.h"

// Up to so many stay in the cache by themselves.
#define CACHED_MEMBERS 1024
#define STEP_AHEAD ((size_t)8)

const char *state_name(enum thread_state state) {
    static const char *const names[STATE_COUNT] = {
        "running", "runnable", "throttled", "blocked", "uninterruptible", "unknown",
    };
    return names[state];
}

struct time_span states_span(struct replay *replay) {
    return time_span_overlap(replay_span(replay), replay->window);
}

// Even a CPU without a record has its slice.
static void add_recorded_cpus(struct machine *machine) {
    AUTO_VECTOR u32_vector cpus = {};
    error_destroy(parse_cpu_list(trace_property(machine->replay->trace, "cpus"), &cpus));
    vector_for_each (cpu, &cpus)
        machine_cpu_lane(machine, *cpu);
}

static void machine_init(struct machine *machine, struct replay *replay,
                         const struct observer *observer) {
    *machine = (struct machine){replay, observer};
    roles_init(&machine->roles, replay);
    machine->ids_differ = machine->roles.nested;
    if (!machine->roles.coverage.switches)
        return;
    machine->recording = replay_span(replay);
    machine->span = states_span(replay);
    roster_init(&machine->roster, replay, observer, machine->recording.from, machine->roles.nested);
    quotas_init(&machine->quotas, replay);
    if (machine->roles.switch_chains && !observer->skips_throttle_marks)
        binaries_prefetch_kernel(replay->binaries);
    machine->quotas.marked = machine->roles.switch_chains && kernel_marks_throttling(replay->trace);
    machine->reads_counters = observer->counters && machine->roles.coverage.counters_at_switches;
    gaps_find(&machine->gaps, replay->trace, replay->workers);
    if (machine->roles.coverage.whole_cpus)
        add_recorded_cpus(machine);
}

static void machine_deinit(struct machine *machine) {
    vector_for_each (lane, &machine->lanes) {
        vector_deinit(&(*lane)->unread);
        free(*lane);
    }
    vector_deinit(&machine->lanes);
    vector_deinit(&machine->lanes_by_cpu);
    map_deinit(&machine->lanes_by_tid);
    buffer_deinit(&machine->totals);
    map_deinit(&machine->totals_by_group);
    vector_deinit(&machine->gaps);
    quotas_deinit(&machine->quotas);
    roster_deinit(&machine->roster);
    roles_deinit(&machine->roles);
}

// Whether a thread that no switch has shown would have been shown, had it run.
static bool is_recorded(const struct machine *machine, const struct member *member) {
    const struct thread *thread = member->actor.thread;
    if (!thread || member->was_replaced || machine->roles.coverage.misses_cpus)
        return false;
    if (member->found)
        return member->found->thread.flags & THREAD_TARGET;
    return !thread->born || machine->roles.follows_children;
}

// Then a thread that no record has shown has not run.
static bool saw_every_cpu(const struct machine *machine) {
    vector_for_each (lane, &machine->lanes)
        if (!(*lane)->holder && !(*lane)->since)
            return false;
    return machine->roles.coverage.whole_cpus && !machine->roles.coverage.misses_cpus;
}

static void machine_finish(struct machine *machine) {
    machine->saw_every_cpu = saw_every_cpu(machine);
    vector_for_each (lane, &machine->lanes)
        machine_close_lane(machine, *lane);
    if (machine->reads_counters)
        machine_tell_remainders(machine);
    struct roster *roster = &machine->roster;
    vector_for_each (thread, &machine->replay->history.threads)
        roster_member_of(roster, *thread);
    vector_for_each (item, &roster->members) {
        struct member *member = *item;
        if (member->state == STATE_RUNNING || !(member->has_run || is_recorded(machine, member)))
            continue;
        uint64_t end = min_u64(member->ends, machine->recording.to);
        // Its exit shows that it ran again, though no record of that is left.
        if (member->ends == end)
            member->state = STATE_UNKNOWN;
        if (member->actor.thread)
            roster_rename(roster, member, end);
        machine_end_wait(machine, member, end, nullptr);
    }
}

struct pass {
    struct machine *machine;
    struct decoder *decoder;
};

static void decode(void *argument, size_t chunk, unsigned worker, struct batch *batch) {
    decoder_read(((struct pass *)argument)->decoder, chunk, worker, batch);
}

static void take(struct machine *machine, const struct happening *happening, uint64_t time) {
    if (time > machine->recording.to)
        machine_take_afterword(machine, happening);
    else if (happening->kind == HAPPENING_SWITCH)
        machine_take_switch(machine, happening, time);
    else if (happening->kind == HAPPENING_WAKEUP)
        machine_take_wakeup(machine, happening, time);
    else if (happening->kind == HAPPENING_SIGHTING)
        machine_take_sighting(machine, happening, time);
    else
        machine_take_loss(machine, happening, time);
}

// On a large host, each step from a happening to its tasks would miss the cache. So the steps are
// begun ahead of time, one after the other.
static struct error *consume(void *argument, const struct ordered_item *items, size_t count) {
    struct machine *machine = ((struct pass *)argument)->machine;
    if (!machine->first_seen)
        machine->first_seen = items->time;
    bool is_large = machine->roster.members.count > CACHED_MEMBERS;
    for (size_t i = 0; i < count; i++) {
        if (is_large && i + 3 * STEP_AHEAD < count) {
            prefetch_bytes(items[i + 3 * STEP_AHEAD].bytes, sizeof(struct happening));
            roster_prefetch_ids(&machine->roster, items[i + 2 * STEP_AHEAD].bytes);
            roster_prefetch_tasks(&machine->roster, items[i + STEP_AHEAD].bytes);
        }
        take(machine, items[i].bytes, items[i].time);
    }
    return nullptr;
}

static struct error *check_coverage(const struct machine *machine) {
    const struct replay *replay = machine->replay;
    const struct trace *trace = replay->trace;
    if (!machine->roles.coverage.switches)
        return error_create("%s has no context switches; record with %s", trace->path,
                            strcmp(trace->format, "cgz") == 0
                                ? "cgrec --switches stacks (the default) or --switches times"
                                : "cgrec, or with perf record --switch-events");
    if (replay->chosen_cpus.count && !machine->roles.names_cpus)
        return error_create("%s: its switches do not say which CPU they were on; record with perf "
                            "record --sample-cpu",
                            trace->path);
    return nullptr;
}

struct error *observe_states(struct replay *replay, const struct observer *observer,
                             struct census *census) {
    struct observer all = observer_with_riders(observer);
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine, replay, &all);
    RETURN_IF_ERROR(check_coverage(&machine));
    // A perf.data has no symbols to show whether there can be marks.
    bool finds_marks = !observer->skips_throttle_marks &&
                       (machine.quotas.marked || !trace_fact(replay->trace, FACT_START));
    struct pass pass = {&machine, decoder_create(replay, &machine.roles, &all, finds_marks)};
    struct error *error =
        run_ordered_pass(replay->trace, replay->workers,
                         &(struct ordered_pass){"Following switches", decode, consume, &pass});
    if (!error) {
        machine_finish(&machine);
        decoder_census(pass.decoder, census);
    }
    decoder_destroy(pass.decoder);
    return error;
}
