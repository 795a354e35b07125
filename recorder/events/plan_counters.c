// The counters, and the leader that reads them at each switch. It serves nothing else, because a
// group that is multiplexed out is silent as a whole.
#include "recorder/events/plan.h"
#include "recorder/events/spec.h"

#define MOST_COUNTERS 32
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static void list_counters(const struct plan *plan, string_vector *names) {
    const struct event_request *request = plan->request;
    if (request->counters.count == 1 && strcmp(request->counters.items[0], "none") == 0)
        return;
    vector_for_each (name, &request->counters)
        if (!string_vector_has(names, *name))
            vector_push(names, string_copy(*name));
    if (names->count || request->switches != SWITCHES_STACKS)
        return;
    const char *defaults[] = {"cpu-migrations", "page-faults", "cycles", "instructions"};
    // Migrations happen in the kernel, so an ordinary user would count none.
    for (size_t i = !plan->abilities.kernel; i < ARRAY_SIZE(defaults); i++)
        vector_push(names, string_copy(defaults[i]));
}

// Keeps those that open, together if there is a leader.
static struct error *try_counters(struct plan *plan, const string_vector *names, int leader,
                                  struct event_table *chosen) {
    vector_for_each (name, names) {
        struct perf_event_attr attr = blank_attr(&plan->abilities);
        RETURN_IF_ERROR(event_spec_parse(*name, &plan->tracefs, &attr));
        attr.disabled = leader < 0;
        attr.read_format |= needs_pmu(&attr) ? TIMES : 0;
        if (plan_try(plan, &attr, 0, leader) >= 0) {
            event_table_add(chosen, &attr, *name, 0);
            continue;
        }
        struct error *why = explain_refusal(&plan->abilities, *name, &attr);
        if (plan->request->counters.count)
            plan_leave_out(plan, "a counter (%s)", why->message);
        error_destroy(why);
    }
    return nullptr;
}

struct error *plan_counters(struct plan *plan) {
    CLEANUP(string_vector_deinit) string_vector names = {};
    list_counters(plan, &names);
    if (names.count > MOST_COUNTERS)
        return error_wrong_call("--counters: the limit is %d events", MOST_COUNTERS);
    struct perf_event_attr reader =
        plan_sampler(plan, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    reader.sample_type |= PERF_SAMPLE_READ;
    reader.read_format |= PERF_FORMAT_GROUP;
    bool wants_leader =
        names.count && plan->abilities.kernel && plan->request->switches != SWITCHES_NONE;
    int trial = wants_leader ? plan_try(plan, &reader, 0, -1) : -1;
    CLEANUP(event_table_deinit) struct event_table chosen = {};
    RETURN_IF_ERROR(error_within(try_counters(plan, &names, trial, &chosen), "--counters"));
    if (!chosen.list.count || !plan_has_room(plan, chosen.list.count + 1, "counters"))
        return nullptr;
    if (wants_leader && trial < 0)
        plan_leave_out(plan, "counters for each thread (reading them at switches needs Linux 6.12, "
                             "or -a, -G or -t)");

    vector_for_each (counter, &chosen.list)
        reader.read_format |= counter->attr.read_format & TIMES;
    uint32_t leader = (uint32_t)plan->events.list.count;
    if (trial >= 0)
        plan_add(plan, "context-switches", reader, 0);
    vector_for_each (counter, &chosen.list) {
        struct event *added = plan_add(plan, counter->name, counter->attr, 0);
        if (trial >= 0)
            added->leader = leader;
    }
    return nullptr;
}
