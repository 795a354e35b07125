// Events as people type them: cycles:u, r01c2, sched:sched_switch.
#pragma once

#include "recorder/events/tracefs.h"

// Sets the type, the config, and what the modifiers exclude.
[[nodiscard]] struct error *event_spec_parse(const char *text, struct tracefs *tracefs,
                                             struct perf_event_attr *attr);

static inline bool needs_pmu(const struct perf_event_attr *attr) {
    return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
}
