#include "analyzer/states/machine.h"

static void tell_slice(const struct machine *machine, const struct slice *slice) {
    bool is_gap = slice->holder->kind == ACTOR_UNKNOWN && !slice->holder->cgroup;
    if ((slice->span.from < slice->span.to || slice->switched) &&
        (!is_gap || machine->roles.coverage.whole_cpus))
        machine->observer->slice(machine->observer->argument, slice);
}

void machine_flush_slices(const struct machine *machine, struct lane *lane) {
    if (lane->has_previous)
        tell_slice(machine, &lane->previous);
    lane->has_previous = false;
}

static void derive_cgroup_switch(const struct machine *machine, struct lane *lane,
                                 const struct slice *next) {
    uint64_t from = lane->previous_holder.cgroup;
    uint64_t to = next->holder->cgroup;
    // Events on cgroups leave out exactly the tasks of other cgroups.
    bool on_cgroups = !machine->roles.coverage.whole_cpus;
    lane->previous.cgroup_switched =
        lane->previous.switched && from && (to ? from != to : on_cgroups);
    machine_flush_slices(machine, lane);
    lane->has_previous = true;
    lane->previous_holder = *next->holder;
    lane->previous = *next;
    lane->previous.holder = &lane->previous_holder;
}

static void report_slice(struct machine *machine, struct lane *lane, const struct actor *holder,
                         struct time_span span, unsigned flags) {
    struct slice slice = {holder, lane->cpu, time_span_overlap(span, machine->span)};
    slice.migrated = lane->migrated && machine_counts(machine, span.from);
    slice.switched = flags & HAS_OUT && machine_counts(machine, span.to);
    slice.preempted = slice.switched && flags & IS_PREEMPTED;
    slice.cgroup_switched = slice.switched && flags & IS_CGROUP_SWITCH;
    if (machine->roles.coverage.cgroup_switches && !machine->roles.cgroup_switches)
        derive_cgroup_switch(machine, lane, &slice);
    else
        tell_slice(machine, &slice);
}

static inline void tell_running(const struct machine *machine, struct lane *lane,
                                struct interval interval) {
    interval.actor = &lane->holder->actor;
    interval.state = STATE_RUNNING;
    interval.cpu = lane->cpu;
    interval.span.from = max_u64(interval.span.from, lane->told_until);
    lane->told_until = max_u64(lane->told_until, interval.span.to);
    interval.span = time_span_overlap(interval.span, machine->span);
    if (lane->selected && interval.span.from < interval.span.to)
        machine->observer->interval(machine->observer->argument, &interval);
}

void machine_tell_sample(struct machine *machine, struct lane *lane, uint64_t time,
                         uint32_t stack) {
    struct member *holder = lane->holder;
    if (!holder->followed)
        return;
    if (!time_span_holds(holder->valid, time))
        roster_rename(&machine->roster, holder, time);
    tell_running(machine, lane,
                 (struct interval){.span = {lane->since, time}, .sampled = true, .stack = stack});
}

void machine_end_slice(struct machine *machine, struct lane *lane, uint64_t time, unsigned flags) {
    const struct observer *observer = machine->observer;
    struct time_span span = {lane->since, max_u64(lane->since, time)};
    struct member *holder = lane->holder;
    if (!holder) {
        if (span.from == span.to)
            return;
        holder = machine->roster.unknown;
    } else if (holder->actor.kind == ACTOR_IDLE) {
        if (span.to - span.from >= CLEAR_IDLE_NS)
            lane->clear_idle = span;
    } else if (!time_span_holds(holder->valid, span.to)) {
        roster_rename(&machine->roster, holder, span.to);
    }
    if (machine->reads_counters && !(flags & HAS_OUT))
        machine_note_unread(lane, lane_holder(machine, lane), span);
    if (observer->slice && lane->selected)
        report_slice(machine, lane, lane_holder(machine, lane), span, flags);
    if (observer->interval && holder->followed)
        tell_running(machine, lane, (struct interval){.span = span});
    lane->since = holder->since = span.to;
    lane->migrated = false;
    lane->cgroup_seen = lane->nameless_cgroup = 0;
}
