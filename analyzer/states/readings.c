#include "analyzer/states/machine.h"

// The totals of an event on tasks are kept for each thread.
static struct reading *last_reading(struct machine *machine, const struct lane *lane,
                                    uint64_t group, size_t size) {
    uint64_t key = machine->roles.per_task ? group ^ hash_u64(lane->holder->actor.number) : group;
    uint64_t place = map_get(&machine->totals_by_group, key);
    if (!place) {
        place = machine->totals.size + 1;
        buffer_repeat(&machine->totals, 0, size);
        map_set(&machine->totals_by_group, key, place);
    }
    return (struct reading *)(machine->totals.bytes + place - 1);
}

// A total that falls belongs to a new thread or descriptor, which began at 0.
static uint64_t gain(uint64_t before, uint64_t after) {
    return after >= before ? after - before : after;
}

static bool cut_to_span(const struct machine *machine, struct counter_gains *gains,
                        uint64_t *values, uint32_t count) {
    struct time_span whole = gains->span;
    gains->span = time_span_overlap(whole, machine->span);
    uint64_t length = whole.to - whole.from;
    uint64_t kept = gains->span.to - gains->span.from;
    if (!length)
        return machine_counts(machine, whole.to);
    if (kept < length) {
        for (uint32_t i = 0; i < count; i++)
            values[i] = prorate(values[i], kept, length);
        gains->counted_ns = prorate(gains->counted_ns, kept, length);
    }
    return kept;
}

void machine_take_reading(struct machine *machine, struct lane *lane, const struct reading *reading,
                          uint64_t time) {
    uint32_t count = machine->roles.coverage.counter_count;
    struct reading *last = last_reading(machine, lane, reading->group, reading_size(count));
    uint64_t values[MAX_COUNTERS];
    for (uint32_t i = 0; i < count; i++) {
        values[i] = gain(last->values[i], reading->values[i]);
        last->values[i] = reading->values[i];
        lane->read_sums[i] += values[i];
    }
    bool whole_cpus = machine->roles.coverage.whole_cpus;
    bool missed_reads = gain(last->switches, reading->switches) > 1;
    // While a group is off the PMU, its leader neither counts nor samples.
    bool missed_switches = lane->read_at && lane->switches != lane->read_switches + 1;
    bool is_shared = !machine->roles.per_task && (missed_reads || (whole_cpus && missed_switches));
    uint64_t running_ns = gain(last->running_ns, reading->running_ns);
    uint64_t enabled_ns = gain(last->enabled_ns, reading->enabled_ns);
    *last = *reading;

    uint64_t from = whole_cpus ? lane->read_at : max_u64(lane->read_at, lane->since);
    from = min_u64(from ? from : machine->recording.from, time);
    struct counter_gains gains = {.cpu = lane->cpu, .span = {from, time}, .values = values};
    // On tasks, the enabled time also grows while the task runs on another CPU.
    uint64_t expected_ns = machine->roles.per_task ? time - from : enabled_ns;
    uint64_t slack_ns = machine->roles.per_task ? expected_ns / 8 + 50 * NS_PER_US : 0;
    gains.multiplexed = reading->enabled_ns && running_ns + slack_ns < expected_ns;
    gains.counted_ns = gains.multiplexed ? min_u64(running_ns, time - from) : time - from;
    lane->multiplexed |= gains.multiplexed;
    while (lane->unread.count &&
           (!machine->roles.per_task ||
            vector_last(&lane->unread)->holder.number == lane->holder->actor.number))
        lane->unread.count--;
    lane->read_at = time;
    lane->read_switches = lane->switches;

    struct actor unknown = machine->roster.unknown->actor;
    unknown.cgroup = 0;
    gains.owner = is_shared ? &unknown : lane_holder(machine, lane);
    if (lane->selected && cut_to_span(machine, &gains, values, count))
        machine->observer->counters(machine->observer->argument, &gains);
}

void machine_note_unread(struct lane *lane, const struct actor *holder, struct time_span span) {
    // Between the turns of recorded tasks, their counters stand still.
    if (span.from < span.to && (holder->kind != ACTOR_UNKNOWN || holder->cgroup))
        vector_push(&lane->unread, (struct unread_turn){*holder, span});
}

// Within one cgroup the turns share by their lengths. Between cgroups, that would be a guess.
static void share_remainder(struct machine *machine, const struct lane *lane, uint64_t *left) {
    uint64_t left_ns = 0;
    bool has_one_owner = !machine->gaps.count;
    vector_for_each (turn, &lane->unread) {
        left_ns += turn->span.to - turn->span.from;
        has_one_owner &= turn->holder.cgroup == lane->unread.items->holder.cgroup &&
                         turn->holder.kind == lane->unread.items->holder.kind;
    }
    struct actor unknown = machine->roster.unknown->actor;
    unknown.cgroup = 0;
    vector_for_each (turn, &lane->unread) {
        uint64_t ns = turn->span.to - turn->span.from, values[MAX_COUNTERS] = {};
        for (uint32_t i = 0; i < machine->roles.coverage.counter_count; i++) {
            values[i] = prorate(left[i], ns, max_u64(1, left_ns));
            left[i] -= values[i];
        }
        left_ns -= ns;
        struct counter_gains gains = {has_one_owner ? &turn->holder : &unknown, lane->cpu,
                                      turn->span, .counted_ns = ns, values};
        if (cut_to_span(machine, &gains, values, machine->roles.coverage.counter_count))
            machine->observer->counters(machine->observer->argument, &gains);
    }
}

// The events on a task end with it, so no switch reads its last turn.
void machine_tell_remainders(struct machine *machine) {
    const struct trace *trace = machine->replay->trace;
    if (!trace_fact(trace, FACT_STOP))
        return;
    CLEANUP(map_deinit) struct map totals = {}; // The index of the last fact, plus one.
    for (size_t i = 0; i < trace->facts.count; i++) {
        const struct fact *fact = &trace->facts.items[i];
        if (fact->kind == FACT_COUNTER)
            map_set(&totals, pair_key((uint32_t)fact->counter.event, (uint32_t)fact->counter.cpu),
                    i + 1);
    }
    const struct states_coverage *coverage = &machine->roles.coverage;
    vector_for_each (item, &machine->lanes) {
        const struct lane *lane = *item;
        uint64_t left[MAX_COUNTERS] = {};
        bool multiplexed = lane->multiplexed;
        for (uint32_t i = 0; i < coverage->counter_count; i++) {
            uint64_t found = map_get(&totals, pair_key(coverage->counters[i], lane->cpu));
            if (!found)
                continue;
            const struct fact *total = &trace->facts.items[found - 1];
            left[i] = growth(lane->read_sums[i], total->counter.value);
            multiplexed |=
                !machine->roles.per_task && total->counter.running_ns < total->counter.enabled_ns;
        }
        // Scaling makes up for turns in which multiplexed counters were not read.
        if (lane->selected && !multiplexed)
            share_remainder(machine, lane, left);
    }
}
