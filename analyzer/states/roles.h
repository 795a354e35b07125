// What each event of a trace tells the state machine.
#pragma once

#include "analyzer/states/states.h"
#include "analyzer/states/tracepoints.h"

enum role_kind {
    ROLE_NONE,
    ROLE_SIGHTING, // Its samples only show who runs, and in which cgroup.
    ROLE_SWITCH,   // Its samples are taken at a switch, as the outgoing task.
    ROLE_WAKEUP,
};

struct role {
    enum role_kind kind;
    bool gives_stack;
    bool reads_counters;
    bool only_counts; // Another event tells all else that it does.
    bool marks_cgroup_switch;
    uint32_t counter; // Its place among the counters, plus one; 0 if it is none.
    struct tracepoint tracepoint;
};

struct roles {
    struct role *by_event;
    struct states_coverage coverage;
    bool switch_records;   // Otherwise sched_switch stands for both halves of a switch.
    bool per_task;         // The events end with their task, ahead of its last switch.
    bool follows_children; // A task born in the trace is sure to be recorded.
    bool names_cpus;
    bool nested;          // It was recorded inside a PID namespace.
    bool switch_chains;   // The stacks of switch-outs have kernel frames.
    bool global_ids;      // Each switch tells the ids outside the recorder's PID namespace.
    bool cgroup_switches; // A sample marks each change of cgroup.
};

void roles_init(struct roles *roles, const struct replay *replay);
void roles_deinit(struct roles *roles);
