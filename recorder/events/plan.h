// Chooses the events of a recording, which docs/format.md lists, by trying each one once.
#pragma once

#include "recorder/capture/target.h"
#include "recorder/events/abilities.h"
#include "recorder/events/request.h"
#include "recorder/events/tracefs.h"

struct plan {
    const struct event_request *request;
    const struct target *target;
    struct abilities abilities;
    struct tracefs tracefs;
    struct event_table events;
    string_vector left_out;
    // Closing the last event of a tracepoint is slow, so the trial ones stay open.
    u32_vector trials;
    size_t spare_events; // How many more fit on the target, for the descriptors that it takes.
};

[[nodiscard]] struct error *plan_init(struct plan *plan, const struct event_request *request,
                                      const struct target *target,
                                      const struct abilities *abilities);
void plan_deinit(struct plan *plan);

// One line, or NULL if nothing was left out. The caller frees it.
char *plan_left_out(const struct plan *plan);

// The flags of the events that are opened on the target.
static inline uint32_t target_event_flags(const struct target *target) {
    return target->kind == TARGET_CPUS      ? EVENT_CPU_WIDE
           : target->kind == TARGET_CGROUPS ? EVENT_CGROUP
                                            : 0;
}

static inline bool event_is_on_target(const struct event *event, const struct target *target) {
    return (event->flags & ~(uint32_t)EVENT_PROFILED) == target_event_flags(target);
}

static inline bool event_writes_sideband(const struct event *event) {
    return event->attr.mmap || event->attr.cgroup || event->attr.ksymbol;
}

static inline bool event_writes_records(const struct event *event) {
    return event->attr.sample_period || event->attr.context_switch || event_writes_sideband(event);
}

// For the files that make the plan.

void plan_leave_out(struct plan *plan, const char *format, ...) PRINTF_LIKE(2, 3);
// Returns the descriptor of a trial, which the plan owns, or -1 with errno set.
int plan_try(struct plan *plan, const struct perf_event_attr *attr, uint32_t flags, int leader);
// Adds an event on the target, or with EVENT_CPU_WIDE on all CPUs.
struct event *plan_add(struct plan *plan, const char *name, struct perf_event_attr attr,
                       uint32_t flags);
// A sample at each occurrence, with its cgroup.
struct perf_event_attr plan_sampler(const struct plan *plan, uint32_t type, uint64_t config);
void plan_add_stack(const struct plan *plan, struct perf_event_attr *attr);
// False, with a word on it, if the target's threads need too many descriptors for that.
bool plan_has_room(struct plan *plan, size_t events, const char *what);

[[nodiscard]] struct error *plan_profile(struct plan *plan);
void plan_switches(struct plan *plan);
[[nodiscard]] struct error *plan_counters(struct plan *plan);
