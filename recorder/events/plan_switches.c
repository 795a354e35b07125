// The events that tell when each task ran, where it stopped, and who woke it.
#include "recorder/events/plan.h"

static bool add_if_it_opens(struct plan *plan, const char *name, struct perf_event_attr attr,
                            uint32_t flags) {
    if (plan_try(plan, &attr, flags, -1) < 0)
        return false;
    plan_add(plan, name, attr, flags);
    return true;
}

// One on the target has a stack. One on CPUs fires for the whole host, and so is kept small.
static bool add_tracepoint(struct plan *plan, const char *name, uint32_t flags, bool with_cgroup) {
    uint64_t id;
    struct error *error = tracefs_find(&plan->tracefs, name, &id);
    error_destroy(error);
    if (error)
        return false;
    struct perf_event_attr attr = plan_sampler(plan, PERF_TYPE_TRACEPOINT, id);
    attr.sample_type |= PERF_SAMPLE_RAW;
    if (!with_cgroup)
        attr.sample_type &= ~(uint64_t)PERF_SAMPLE_CGROUP;
    if (!flags)
        plan_add_stack(plan, &attr);
    return add_if_it_opens(plan, name, attr, flags);
}

static void add_switch_records(struct plan *plan) {
    struct perf_event_attr attr = plan_sampler(plan, PERF_TYPE_SOFTWARE, SOFTWARE_CGROUP_SWITCHES);
    attr.context_switch = 1;
    bool may_sample = plan->abilities.kernel && plan->abilities.cgroups;
    if (may_sample && add_if_it_opens(plan, "cgroup-switches", attr, 0))
        return;
    attr = blank_attr(&plan->abilities);
    attr.context_switch = 1;
    plan_add(plan, "switches", attr, 0);
    if (may_sample && plan->request->switches == SWITCHES_TIMES)
        add_if_it_opens(plan, "context-switches",
                        plan_sampler(plan, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES), 0);
}

static void add_wakeups(struct plan *plan) {
    if (plan_has_room(plan, 1, "the stacks of wakers"))
        add_tracepoint(plan, "sched:sched_waking", 0, false);
    if (plan->target->kind != TARGET_CPUS &&
        !add_tracepoint(plan, "sched:sched_waking", EVENT_CPU_WIDE, false))
        plan_leave_out(plan, "wakeups from outside (they need root or CAP_PERFMON)");
    add_tracepoint(plan, "sched:sched_wakeup_new", EVENT_CPU_WIDE, false);
    if (plan->target->cpus.count == plan->target->online_cpus.count)
        return;
    // A wakeup is recorded where it is issued, and any CPU can wake a thread of ours.
    uint32_t elsewhere = EVENT_CPU_WIDE | EVENT_OTHER_CPUS;
    add_tracepoint(plan, "sched:sched_waking", elsewhere, false);
    add_tracepoint(plan, "sched:sched_wakeup_new", elsewhere, false);
}

void plan_switches(struct plan *plan) {
    if (plan->request->switches == SWITCHES_NONE)
        return;
    add_switch_records(plan);
    if (plan->request->switches != SWITCHES_STACKS || !plan->abilities.kernel ||
        !plan_has_room(plan, 1, "blocking stacks and wakeups"))
        return;
    if (add_tracepoint(plan, "sched:sched_switch", 0, true)) {
        add_wakeups(plan);
        return;
    }
    plan_leave_out(plan, "wakeups and uninterruptible sleep (the scheduler's tracepoints need "
                         "root, or CAP_PERFMON and a readable /sys/kernel/tracing)");
    struct perf_event_attr attr =
        plan_sampler(plan, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    plan_add_stack(plan, &attr);
    add_if_it_opens(plan, "context-switches", attr, 0);
}
