#include "analyzer/states/machine.h"

// An NMI can sample a task just outside its two switch records.
#define SWITCH_LENGTH_NS (100 * NS_PER_US)
// No other task fits between a switch-out and a switch-in that are this close.
#define HANDOVER_NS (5 * NS_PER_US)
// The recorder makes each CPU switch just before it stops.
#define LONGEST_SILENCE_NS (50 * NS_PER_MS)
// In prev_state. Before Linux 4.14 an idle kernel thread had the first bit together with 0x400.
#define PREV_STATE_UNINTERRUPTIBLE 0x02
#define PREV_STATE_DEAD (0x10 | 0x20)

static struct lane *add_lane(struct machine *machine, uint32_t cpu) {
    struct lane *lane = allocate_zeroed(1, sizeof *lane);
    lane->cpu = cpu;
    lane->number = (uint32_t)machine->lanes.count;
    lane->selected = replay_selects_cpu(machine->replay, cpu);
    lane->next.global = NO_ID;
    lane->losses_seen = machine->losses;
    vector_push(&machine->lanes, lane);
    return lane;
}

struct lane *machine_cpu_lane(struct machine *machine, uint32_t cpu) {
    vector_cover(&machine->lanes_by_cpu, cpu);
    struct lane **lane = &machine->lanes_by_cpu.items[cpu];
    return *lane ? *lane : (*lane = add_lane(machine, cpu));
}

static void seat(struct lane *lane, struct member *member, uint64_t time) {
    lane->holder = member;
    lane->since = lane->last_seen = member->since = time;
    member->lane = lane;
    member->state = STATE_RUNNING;
    member->has_run = true;
}

static void begin_wait(struct lane *lane, enum thread_state state, struct departure departure) {
    struct member *member = lane->holder;
    member->state = state;
    member->found = nullptr;
    member->switched_out = departure.flags & HAS_OUT;
    member->marked_throttled = departure.flags & IS_THROTTLED && state == STATE_RUNNABLE;
    member->prev_state = departure.flags & HAS_TRACEPOINT ? departure.prev_state : NO_PREV_STATE;
    member->stack = departure.stack;
    lane->holder = nullptr;
    lane->departure = (struct departure){};
}

// A thread that calls exec takes its leader's id while it runs, with no switch.
static void follow_exec(struct machine *machine, struct lane *lane, uint32_t tid, uint64_t time) {
    struct member *member = lane->holder;
    if (!member || !member->heir || (time < member->ends && tid != member->actor.pid))
        return;
    struct member *heir = roster_succeed(&machine->roster, member, min_u64(time, member->ends));
    if (heir->has_run)
        return;
    machine_end_slice(machine, lane, min_u64(time, member->ends), 0);
    member->ends = lane->since;
    begin_wait(lane, STATE_UNKNOWN, (struct departure){});
    seat(lane, heir, lane->since);
}

// The holder is gone without a switch-out: its events ended with it, or records are missing.
static void evict(struct machine *machine, struct lane *lane, uint64_t time) {
    follow_exec(machine, lane, NO_ID, time);
    struct member *member = lane->holder;
    if (!member)
        return;
    uint64_t until = lane->last_seen;
    if (member->ends <= time && member->ends > until) {
        struct time_span lost =
            gaps_within(&machine->gaps, (struct time_span){until, member->ends});
        until = lost.from;
    }
    machine_end_slice(machine, lane, until, 0);
    begin_wait(lane, STATE_UNKNOWN, (struct departure){});
}

static struct lane *thread_lane(struct machine *machine, uint32_t tid) {
    struct lane *lane = map_get_pointer(&machine->lanes_by_tid, tid);
    if (!lane)
        map_set(&machine->lanes_by_tid, tid, (uintptr_t)(lane = add_lane(machine, NO_ID)));
    return lane;
}

static inline struct lane *lane_of(struct machine *machine, uint32_t cpu, uint32_t tid,
                                   uint64_t time) {
    if (cpu < machine->lanes_by_cpu.count && machine->lanes_by_cpu.items[cpu])
        return machine->lanes_by_cpu.items[cpu];
    if (cpu != NO_ID)
        return machine_cpu_lane(machine, cpu);
    struct lane *lane = thread_lane(machine, tid);
    if (lane->losses_seen != machine->losses)
        evict(machine, lane, time);
    lane->losses_seen = machine->losses;
    return lane;
}

static bool is_one_task(const struct machine *machine, const struct member *member) {
    return member->actor.number > machine->roster.interrupt->actor.number;
}

// Clears the way for a member that is on a CPU now, whatever the records so far have said.
static void make_room(struct machine *machine, struct lane *lane, struct member *member,
                      uint64_t time) {
    if (lane->holder)
        evict(machine, lane, time);
    if (member->state == STATE_RUNNING && is_one_task(machine, member))
        evict(machine, member->lane, time);
}

// Events on cgroups write no switch when a running task is moved into them, or out.
static bool is_on_cgroups(const struct machine *machine) {
    return !machine->roles.per_task && !machine->roles.coverage.whole_cpus;
}

// For a member that runs, though no switch-in said so.
static void discover(struct machine *machine, struct lane *lane, struct member *member,
                     uint64_t time) {
    make_room(machine, lane, member, time);
    struct time_span before = {0, time};
    bool moved_in =
        is_on_cgroups(machine) && !(member->found && member->found->thread.flags & THREAD_TARGET);
    bool from_start = !lane->since && !moved_in &&
                      (!member->has_run || !is_one_task(machine, member)) &&
                      (!member->since || !is_one_task(machine, member)) &&
                      gaps_within(&machine->gaps, before).from == time;
    if (from_start) {
        seat(lane, member, 0);
        return;
    }
    machine_end_slice(machine, lane, time, 0);
    if (member->has_run || member->actor.kind == ACTOR_THREAD) {
        member->state = STATE_UNKNOWN;
        machine_end_wait(machine, member, time, nullptr);
    }
    seat(lane, member, time);
}

// Null for a task that was already reaped, and so has no tid.
static struct member *find_member(struct machine *machine, const struct task_ids *ids,
                                  uint64_t time) {
    if (ids->tid == 0)
        return roster_id_zero(&machine->roster, ids, time);
    if (ids->tid == NO_ID)
        return nullptr;
    struct member *member = roster_thread(&machine->roster, ids->pid, ids->tid, time);
    roster_bind(&machine->roster, member, ids->global);
    return member;
}

static bool is_holder(const struct lane *lane, const struct task_ids *ids, uint64_t time) {
    const struct member *holder = lane->holder;
    if (!holder)
        return false;
    if (ids->tid == NO_ID)
        return true;
    if (ids->tid == 0 && ids->global != NO_ID && holder->actor.tid == 0)
        return ids->global == (holder->global ? holder->global->id : 0);
    // A leader that has exited is given the id of the thread that calls exec.
    return ids->tid == holder->actor.tid ||
           (holder->ends <= time && ids->pid == holder->actor.pid && holder->actor.tid == ids->pid);
}

// Without global ids, the idle task and all outside the PID namespace look alike. But it is in the
// root cgroup, never in user mode, always leaves runnable, and does not follow itself.
static void unmask_outsider(struct machine *machine, struct lane *lane,
                            const struct happening *happening) {
    if (lane->holder == machine->roster.idle &&
        (happening->cgroup > ROOT_CGROUP_ID || happening->flags & IN_USER_MODE ||
         lane->after_idle || (happening->flags & (HAS_OUT | IS_PREEMPTED)) == HAS_OUT))
        lane->holder = machine->roster.outsider;
}

// A move leaves no record: it happened after the last sample that showed the old cgroup.
static void note_cgroup(struct machine *machine, struct lane *lane,
                        const struct happening *happening, uint64_t time) {
    struct actor *actor = &lane->holder->actor;
    if (!is_one_task(machine, lane->holder)) {
        if (happening->cgroup)
            lane->nameless_cgroup = happening->cgroup;
        return;
    }
    if (!happening->cgroup || (happening->flags & CGROUP_IS_HINT && actor->cgroup))
        return;
    if (actor->cgroup != happening->cgroup && lane->cgroup_seen)
        machine_end_slice(machine, lane, lane->cgroup_seen, 0);
    actor->cgroup = happening->cgroup;
    lane->cgroup_seen = time;
}

static void confirm_holder(struct machine *machine, struct lane *lane,
                           const struct happening *happening, uint64_t time) {
    if (machine->roles.coverage.unsure_idle)
        unmask_outsider(machine, lane, happening);
    note_cgroup(machine, lane, happening, time);
    lane->last_seen = time;
}

void machine_take_sighting(struct machine *machine, const struct happening *happening,
                           uint64_t time) {
    const struct task_ids *ids = &happening->current;
    struct lane *lane = lane_of(machine, happening->cpu, ids->tid, time);
    follow_exec(machine, lane, ids->tid, time);
    if (!is_holder(lane, ids, time)) {
        // Only a tracepoint can tell which task id 0 is.
        bool nameless = !ids->tid && (machine->ids_differ && machine->roles.global_ids);
        if (lane->holder || nameless || time - lane->since < SWITCH_LENGTH_NS)
            return;
        struct member *member = find_member(machine, ids, time);
        if (!member || (member->has_run && is_one_task(machine, member) &&
                        time - member->since < SWITCH_LENGTH_NS))
            return;
        discover(machine, lane, member, time);
    }
    confirm_holder(machine, lane, happening, time);
    if (happening->flags & IS_SAMPLED)
        machine_tell_sample(machine, lane, time, happening->stack);
}

static void note_departure(struct machine *machine, struct lane *lane,
                           const struct happening *happening, uint64_t time) {
    const struct task_ids *ids = &happening->current;
    follow_exec(machine, lane, ids->tid, time);
    if (!is_holder(lane, ids, time)) {
        struct member *member = find_member(machine, ids, time);
        discover(machine, lane, member ? member : machine->roster.unknown, time);
    }
    confirm_holder(machine, lane, happening, time);
    lane->departure.flags |= happening->flags;
    if (happening->stack)
        lane->departure.stack = happening->stack;
    if (!(happening->flags & HAS_TRACEPOINT))
        return;
    lane->departure.prev_state = happening->prev_state;
    lane->next = happening->other;
    machine->ids_differ |= ids->tid != ids->global && ids->tid != NO_ID;
    if (ids->tid && ids->tid == lane->holder->actor.tid && ids->tid != NO_ID)
        roster_bind(&machine->roster, lane->holder, ids->global);
    else if (ids->comm && lane->holder->actor.kind == ACTOR_OUTSIDER)
        lane->holder->actor.comm = ids->comm;
}

static void switch_out(struct machine *machine, struct lane *lane, uint64_t time) {
    struct member *member = lane->holder;
    struct departure departure = lane->departure;
    struct time_span turn = {min_u64(lane->since, time), time};
    machine_end_slice(machine, lane, time, departure.flags);
    bool runnable = departure.flags & IS_PREEMPTED;
    uint32_t prev_state = departure.flags & HAS_TRACEPOINT && !runnable ? departure.prev_state : 0;
    enum thread_state asleep =
        prev_state == PREV_STATE_UNINTERRUPTIBLE ? STATE_UNINTERRUPTIBLE : STATE_BLOCKED;
    begin_wait(lane, runnable ? STATE_RUNNABLE : asleep, departure);
    lane->after_idle = member == machine->roster.idle;
    lane->switches++;
    if (!is_one_task(machine, member))
        return;
    if (prev_state & PREV_STATE_DEAD)
        member->ends = min_u64(member->ends, time);
    if (runnable && member->ends <= time)
        lane->dying = member;
    struct quota *quota = machine_quota(machine, member);
    if (quota && machine->quotas.marked)
        quota_note_turn(quota, lane->number, turn);
    if (quota)
        quota_switch_out(quota, lane->number, time,
                         machine->quotas.marked ? member->marked_throttled : runnable);
}

// For a switch-in without a tid: that of a reaped task, or one that only sched_switch tells.
static struct member *find_by_global_id(struct machine *machine, struct lane *lane,
                                        const struct task_ids *ids, uint64_t time) {
    struct roster *roster = &machine->roster;
    struct member *known =
        ids->global == NO_ID ? nullptr : roster_global(roster, ids->global)->member;
    if (!machine->roles.switch_records) {
        if (!ids->global)
            return roster->idle;
        if (!machine->ids_differ)
            return roster_thread(roster, NO_ID, ids->global, time);
        if (known && (known->ends > time || known->state == STATE_RUNNABLE))
            return known;
        return roster->unknown;
    }
    if (known && known->state == STATE_RUNNABLE && known->has_run)
        return known;
    return lane->dying && lane->dying->state == STATE_RUNNABLE ? lane->dying : roster->unknown;
}

// Switch records of tasks do not name the other task, though sched_switch does.
static bool follows_directly(const struct lane *lane, const struct member *member, uint64_t time) {
    if (lane->next.global != NO_ID && member->global)
        return lane->next.global == member->global->id;
    return lane->cpu != NO_ID && time - lane->since < HANDOVER_NS;
}

static void switch_in(struct machine *machine, struct lane *lane, const struct happening *happening,
                      uint64_t time) {
    struct task_ids ids = happening->other;
    bool was_vacated = !lane->holder && lane->switches && lane->last_seen == lane->since;
    bool is_handover = was_vacated && happening->flags & IS_HANDOVER;
    if (is_handover && ids.global == NO_ID) {
        ids.global = lane->next.global;
        ids.comm = lane->next.comm;
    }
    struct member *member = find_member(machine, &ids, time);
    member = member ? member : find_by_global_id(machine, lane, &ids, time);
    is_handover |= was_vacated && machine->roles.per_task && follows_directly(lane, member, time);
    lane->next.global = NO_ID;
    make_room(machine, lane, member, time);
    bool is_task = is_one_task(machine, member);
    // The moment between the two records of a switch goes to the task that comes.
    if (is_handover)
        time = is_task && member->since <= time ? max_u64(lane->since, member->since) : lane->since;
    machine_end_slice(machine, lane, time, 0);
    if (is_task)
        machine_end_wait(machine, member, time, lane);
    lane->migrated = is_task && member->lane && member->lane->cpu != lane->cpu;
    seat(lane, member, time);
}

void machine_take_switch(struct machine *machine, const struct happening *happening,
                         uint64_t time) {
    struct lane *lane = lane_of(machine, happening->cpu, happening->current.tid, time);
    if (happening->flags & (HAS_SAMPLE | HAS_OUT))
        note_departure(machine, lane, happening, time);
    if (happening->flags & HAS_READING)
        machine_take_reading(machine, lane, (const struct reading *)(happening + 1), time);
    if (happening->flags & HAS_OUT)
        switch_out(machine, lane, time);
    if (happening->flags & HAS_IN)
        switch_in(machine, lane, happening, time);
}

void machine_take_loss(struct machine *machine, const struct happening *happening, uint64_t time) {
    if (happening->until > time)
        gaps_add(&machine->gaps, (struct time_span){time, happening->until});
    if (happening->cpu == NO_ID) {
        machine->losses++;
        return;
    }
    // A CPU that gives only its wakeups has no time to account for.
    vector_cover(&machine->lanes_by_cpu, happening->cpu);
    if (machine->roles.coverage.misses_cpus && !machine->lanes_by_cpu.items[happening->cpu])
        return;
    struct lane *lane = machine_cpu_lane(machine, happening->cpu);
    evict(machine, lane, time);
    machine_end_slice(machine, lane, time, 0);
    lane->after_idle = false;
    lane->last_seen = 0;
    lane->switches++;
}

// It may be the first record to show the cgroup of a CPU's last holder.
void machine_take_afterword(struct machine *machine, const struct happening *happening) {
    struct lane *lane = happening->cpu < machine->lanes_by_cpu.count
                            ? machine->lanes_by_cpu.items[happening->cpu]
                            : nullptr;
    if (!lane || lane->has_ended || !lane->holder)
        return;
    if (happening->kind != HAPPENING_LOSS && !lane_holder(machine, lane)->cgroup)
        note_cgroup(machine, lane, happening, lane->last_seen);
    lane->has_ended = happening->flags & (HAS_OUT | HAS_IN) || happening->kind == HAPPENING_LOSS;
}

void machine_close_lane(struct machine *machine, struct lane *lane) {
    uint64_t end = machine->recording.to;
    follow_exec(machine, lane, NO_ID, end);
    if (is_on_cgroups(machine) && lane->last_seen + LONGEST_SILENCE_NS < end &&
        trace_fact(machine->replay->trace, FACT_STOP))
        evict(machine, lane, end);
    if (lane->holder &&
        (lane->holder->ends <= end ? !machine->roles.coverage.whole_cpus
                                   : lane->cpu == NO_ID && lane->losses_seen != machine->losses))
        evict(machine, lane, end);
    machine_end_slice(machine, lane, end, 0);
    machine_flush_slices(machine, lane);
}
