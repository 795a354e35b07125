// The events that are sampled at the user's request.
#include <inttypes.h>

#include "recorder/events/plan.h"
#include "recorder/events/spec.h"

#define DEFAULT_FREQUENCY 999 // Not 1000, so that it does not keep step with timers.
#define SHORTEST_TICK_NS 10000

static void set_rate(const struct plan *plan, struct perf_event_attr *attr) {
    const struct event_request *request = plan->request;
    bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
    attr->freq = !request->period && (request->frequency || !is_tracepoint);
    uint64_t frequency = request->frequency ? request->frequency : DEFAULT_FREQUENCY;
    attr->sample_period = attr->freq ? min_u64(frequency, plan->abilities.highest_frequency)
                                     : max_u64(1, request->period);
    bool is_clock = event_is_clock(&(struct event){.attr = *attr});
    // The kernel would sample no faster, and yet give each sample the shorter period.
    if (is_clock)
        attr->sample_period = attr->freq
                                  ? min_u64(attr->sample_period, NS_PER_SECOND / SHORTEST_TICK_NS)
                                  : max_u64(attr->sample_period, SHORTEST_TICK_NS);
    // A clock's period is fixed. With this field, a software event would ignore a fixed period;
    // a tracepoint needs it, since one hit can count for many.
    if (attr->freq ? !is_clock : is_tracepoint && attr->sample_period == 1)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static bool happens_only_in_kernel(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_TRACEPOINT ||
           (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                                 attr->config == SOFTWARE_CGROUP_SWITCHES));
}

static struct error *describe(struct plan *plan, const char *name, struct perf_event_attr *attr) {
    *attr = plan_sampler(plan, 0, 0);
    RETURN_IF_ERROR(event_spec_parse(name, &plan->tracefs, attr));
    // It would open, and never give a sample.
    if (!plan->abilities.kernel && happens_only_in_kernel(attr))
        attr->exclude_kernel = 0;
    attr->sample_type |= attr->type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0;
    plan_add_stack(plan, attr);
    set_rate(plan, attr);
    return nullptr;
}

static bool add_with_branches(struct plan *plan, const char *name, struct perf_event_attr attr) {
    attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
    if (!plan->request->branches || plan_try(plan, &attr, 0, -1) < 0)
        return false;
    plan_add(plan, name, attr, EVENT_PROFILED);
    return true;
}

static struct error *add_profiled(struct plan *plan, const char *name) {
    struct perf_event_attr attr;
    RETURN_IF_ERROR(describe(plan, name, &attr));
    if (add_with_branches(plan, name, attr))
        return nullptr;
    if (plan_try(plan, &attr, 0, -1) < 0)
        return explain_refusal(&plan->abilities, name, &attr);
    if (plan->request->branches)
        plan_leave_out(plan, "branch stacks (this CPU has none for %s)", name);
    plan_add(plan, name, attr, EVENT_PROFILED);
    return nullptr;
}

struct error *plan_profile(struct plan *plan) {
    const struct event_request *request = plan->request;
    uint64_t highest = plan->abilities.highest_frequency;
    if (request->frequency > highest && request->frequency != HIGHEST_FREQUENCY)
        plan_leave_out(plan,
                       "samples above %" PRIu64 " Hz (raise kernel.perf_event_max_sample_rate)",
                       highest);
    if (!request->events.count) {
        struct perf_event_attr cycles;
        RETURN_IF_ERROR(describe(plan, "cycles", &cycles));
        return add_with_branches(plan, "cycles", cycles) ? nullptr
                                                         : add_profiled(plan, "cpu-clock");
    }
    vector_for_each (name, &request->events) {
        string_vector earlier = {request->events.items, (size_t)(name - request->events.items)};
        if (!string_vector_has(&earlier, *name))
            RETURN_IF_ERROR(error_within(add_profiled(plan, *name), "-e"));
    }
    return nullptr;
}
