// What the summary view says about a trace. Whatever the trace cannot tell is 0 or empty.
#pragma once

#include "analyzer/accounts/cgroup_accounts.h"
#include "analyzer/views/profile.h"

#define OVERVIEW_ROWS 5

struct busy_group {
    const struct group *group;
    const uint64_t *figures; // Without those of any other group that can be listed.
};

struct advice {
    char *command;
    const char *purpose;
};

struct overview {
    struct replay *replay;
    struct account_options options;
    struct cgroup_accounts accounts;
    struct profile profile; // By symbol and dso.
    const struct hist_table *functions;

    uint64_t duration_ns;
    uint64_t cpu_ns;                  // Of the tasks that pass the filters.
    VECTOR(struct busy_group) groups; // Those that most wanted a CPU.

    // The interval in which tasks waited longest for a CPU, from the start of the trace.
    struct time_span worst;
    uint64_t worst_wait_ns;
    struct busy_group worst_victim;

    VECTOR(struct advice) advice;
};

// Even after an error, the overview must be deinitialized.
[[nodiscard]] struct error *overview_init(struct overview *overview, struct analysis *analysis);
void overview_deinit(struct overview *overview);
