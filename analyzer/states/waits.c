#include "analyzer/states/machine.h"

// A wakeup can reach a thread that is still on its way off the CPU, but not long before.
#define EARLIEST_WAKEUP_NS NS_PER_MS

static const struct member *find_waker(struct machine *machine, const struct happening *happening,
                                       uint64_t time) {
    struct roster *roster = &machine->roster;
    const struct task_ids *ids = &happening->current;
    if (happening->flags & IN_INTERRUPT || (!ids->tid && !ids->global))
        return roster->interrupt;
    if (!ids->tid)
        return roster_id_zero(roster, ids, time);
    if (ids->tid == NO_ID) {
        const struct member *reaped = roster_global(roster, ids->global)->member;
        return reaped ? reaped : roster->unknown;
    }
    struct member *member = roster_thread(roster, ids->pid, ids->tid, time);
    roster_bind(roster, member, ids->global);
    return member;
}

void machine_take_wakeup(struct machine *machine, const struct happening *happening,
                         uint64_t time) {
    const struct member *waker = find_waker(machine, happening, time);
    struct global_task *woken = roster_global(&machine->roster, happening->other.global);
    woken->comm = happening->other.comm;
    struct wakeup *wakeup = &woken->wakeup;
    // Two events may record one wakeup, and only one of them its stack.
    if (wakeup->time && wakeup->event != NO_ID && wakeup->event != happening->event &&
        wakeup->cpu == happening->cpu && wakeup->waker.number == waker->actor.number &&
        time - wakeup->time < EARLIEST_WAKEUP_NS) {
        wakeup->event = NO_ID;
        wakeup->stack = wakeup->stack ? wakeup->stack : happening->stack;
        return;
    }
    *wakeup =
        (struct wakeup){time, waker->actor, happening->stack, happening->event, happening->cpu};
    if (!waker->actor.thread && waker->global && waker->global->comm)
        wakeup->waker.comm = waker->global->comm;
}

// Tells a wait's intervals from left to right.
struct teller {
    const struct machine *machine;
    struct wait *wait;
    uint64_t time;
    bool selected;
};

static inline void tell_until(struct teller *teller, uint64_t until, enum thread_state state,
                              uint32_t cpu, bool maybe_throttled) {
    if (until <= teller->time)
        return;
    struct time_span span =
        time_span_overlap((struct time_span){teller->time, until}, teller->wait->span);
    teller->time = until;
    teller->wait->ns[state] += span.to - span.from;
    const struct observer *observer = teller->machine->observer;
    if (observer->interval && span.from < span.to && teller->selected)
        observer->interval(observer->argument, &(struct interval){teller->wait->actor, state, span,
                                                                  cpu, maybe_throttled});
}

static uint64_t clearly_idle_until(const struct lane *lane, struct time_span span) {
    struct time_span idle = lane->clear_idle;
    if (lane->holder && lane->holder->actor.kind == ACTOR_IDLE &&
        lane->since + CLEAR_IDLE_NS <= span.to)
        idle = (struct time_span){lane->since, span.to};
    idle = time_span_overlap(idle, span);
    return idle.to - idle.from >= CLEAR_IDLE_NS ? idle.to : 0;
}

static enum mark mark_of(const struct machine *machine, const struct member *member) {
    if (member->marked_throttled)
        return MARK_PRESENT;
    bool unseen = !member->switched_out && member->found && member->state == STATE_RUNNABLE;
    return machine->quotas.marked && !unseen ? MARK_ABSENT : MARK_UNAVAILABLE;
}

static inline struct verdict judge(struct machine *machine, struct member *member,
                                   const struct runnable_wait *wait, bool came_back) {
    struct quota *quota = machine_quota(machine, member);
    if (quota)
        return quota_judge(quota, wait);
    const struct states_coverage *coverage = &machine->roles.coverage;
    return quotas_judge_unlisted(&machine->quotas, member->actor.cgroup, wait,
                                 came_back && member->switched_out &&
                                     member->state == STATE_RUNNABLE && !coverage->misses_cpus &&
                                     !coverage->unsure_idle);
}

// `lane` is the CPU that it waited for, if that is known.
static void tell_runnable(struct machine *machine, struct teller *teller, struct member *member,
                          const struct lane *lane, const struct lane *arrival, uint64_t until) {
    struct time_span span = {teller->time, until};
    uint32_t cpu = lane ? lane->cpu : NO_ID;
    uint64_t idle_until = lane ? clearly_idle_until(lane, span) : 0;
    struct verdict verdict = {};
    if (lane)
        verdict = judge(machine, member,
                        &(struct runnable_wait){span, lane->number, mark_of(machine, member),
                                                idle_until, arrival != nullptr},
                        lane == arrival);
    for (size_t i = 0; i < verdict.count; i++) {
        tell_until(teller, min_u64(verdict.stalls[i].from, until), STATE_RUNNABLE, cpu, false);
        tell_until(teller, min_u64(verdict.stalls[i].to, until), STATE_THROTTLED, cpu, false);
    }
    if (machine->roles.coverage.misses_cpus && !verdict.count && (idle_until || !arrival))
        tell_until(teller, until, STATE_UNKNOWN, cpu, false); // It has run somewhere else.
    tell_until(teller, until, STATE_RUNNABLE, cpu, verdict.undetermined);
}

// The wakeup that ended this sleep, or a new thread's first.
static const struct wakeup *find_wakeup(const struct machine *machine, const struct member *member,
                                        bool switched_in) {
    const struct wakeup *wakeup = member->global ? &member->global->wakeup : nullptr;
    if (!wakeup || !wakeup->time || member->global->member != member ||
        (member->switched_out && member->state == STATE_RUNNABLE))
        return nullptr;
    if (wakeup->time >= member->since)
        return wakeup;
    // An earlier one may be stale: only if all were recorded is there no other.
    bool overtook = switched_in && member->switched_out && machine->roles.coverage.all_wakeups &&
                    member->since - wakeup->time < EARLIEST_WAKEUP_NS;
    return overtook ? wakeup : nullptr;
}

// Events on whole CPUs may come on one by one, and those that tell births first.
static bool is_seen_from_birth(const struct machine *machine, const struct member *member) {
    uint64_t born = member->actor.thread ? member->actor.thread->born : 0;
    return born && (born >= machine->first_seen || !machine->roles.coverage.whole_cpus);
}

// What a thread was doing before any record of it.
static enum thread_state first_state(const struct machine *machine, const struct member *member,
                                     const struct wakeup *wakeup, bool switched_in) {
    const struct states_coverage *coverage = &machine->roles.coverage;
    if (is_seen_from_birth(machine, member))
        return member->state;
    if (wakeup)
        return member->state == STATE_UNINTERRUPTIBLE ? STATE_UNINTERRUPTIBLE : STATE_BLOCKED;
    if (member->state == STATE_RUNNABLE ? switched_in : member->state != STATE_UNKNOWN)
        return member->state;
    if (switched_in && coverage->all_wakeups && member->global)
        return STATE_RUNNABLE;
    // It was off the CPUs for sure, and no preemption is known.
    bool was_watched = coverage->whole_cpus || machine->roles.per_task;
    if (switched_in ? was_watched && !coverage->misses_cpus
                    : machine->saw_every_cpu && !member->found && member->ends == UINT64_MAX)
        return STATE_BLOCKED;
    return STATE_UNKNOWN;
}

static void tell_intervals(struct machine *machine, struct member *member, struct wait *wait,
                           enum thread_state state, const struct lane *arrival) {
    struct teller teller = {machine, wait, wait->whole.from};
    const struct lane *left = member->lane;
    // A preempted thread stays in its CPU's queue, and a woken one is put into another at once.
    const struct lane *queue = (state == STATE_RUNNABLE && left) || !arrival ? left : arrival;
    teller.selected = queue ? queue->selected : !machine->replay->chosen_cpus.count;
    uint64_t end = wait->whole.to;
    uint64_t woken = wait->waker ? min_u64(wait->woken_at, end) : end;
    struct time_span lost = machine->gaps.count ? gaps_within(&machine->gaps, wait->whole)
                                                : (struct time_span){end, end};
    if (lost.from < lost.to) {
        tell_until(&teller, state == STATE_RUNNABLE ? 0 : min_u64(lost.from, woken), state,
                   wait->cpu, false);
        tell_until(&teller, woken >= lost.to ? woken : end, STATE_UNKNOWN, wait->cpu, false);
    } else if (state != STATE_RUNNABLE) {
        tell_until(&teller, woken, state, wait->cpu, false);
    }
    if (teller.time < end)
        tell_runnable(machine, &teller, member, queue, arrival, end);
    const struct observer *observer = machine->observer;
    if (observer->wait && teller.selected && wait->span.from < wait->span.to)
        observer->wait(observer->argument, wait);
}

static void tell_wait(struct machine *machine, struct member *member, uint64_t time,
                      const struct lane *arrival) {
    const struct wakeup *wakeup = find_wakeup(machine, member, arrival);
    enum thread_state state = member->state;
    if (!member->has_run && member->actor.kind == ACTOR_OUTSIDER) {
        member->since = wakeup ? wakeup->time : time;
        state = STATE_RUNNABLE;
    } else if (!member->has_run) {
        state = first_state(machine, member, wakeup, arrival);
    }
    uint64_t from = max_u64(member->since, machine->recording.from);
    if (from >= time)
        return;
    const struct lane *known = member->lane ? member->lane : arrival;
    // Field by field: an initializer would first clear it all, which takes longer than the rest.
    struct wait wait;
    wait.actor = &member->actor;
    wait.whole = (struct time_span){from, time};
    wait.span = time_span_overlap((struct time_span){from, time}, machine->span);
    memset(wait.ns, 0, sizeof wait.ns);
    wait.cpu = known ? known->cpu : NO_ID;
    wait.switched_out = member->switched_out;
    wait.switched_in = arrival != nullptr;
    wait.began_before = member->since < machine->recording.from;
    wait.outlasts = !arrival && time == machine->recording.to && member->ends > time;
    wait.voluntary = state == STATE_BLOCKED || state == STATE_UNINTERRUPTIBLE;
    wait.prev_state = member->prev_state;
    wait.stack = member->stack;
    wait.found = member->found;
    wait.woken_at = wakeup ? max_u64(wakeup->time, member->since) : 0;
    wait.waker = wakeup ? &wakeup->waker : nullptr;
    wait.waker_stack = wakeup ? wakeup->stack : 0;
    tell_intervals(machine, member, &wait, state, arrival);
}

void machine_end_wait(struct machine *machine, struct member *member, uint64_t time,
                      const struct lane *arrival) {
    if (member->followed)
        tell_wait(machine, member, time, arrival);
    if (member->global && member->global->member == member)
        member->global->wakeup.time = 0;
    // Where stacks mark the stalls, other threads may run in the kernel during one.
    struct quota *quota = machine_quota(machine, member);
    if (quota && arrival && !machine->quotas.marked) {
        quota_switch_in(quota, arrival->number, time);
        if (member->lane && member->lane != arrival && member->state == STATE_RUNNABLE)
            quota_switch_in(quota, member->lane->number, time);
    }
}
