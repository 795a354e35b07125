// Who held the CPU while whom waited for it. A victim's rows sum to its runnable and throttled
// time, which like them is summed over its threads.
#pragma once

#include "analyzer/accounts/groups.h"
#include "analyzer/replay/periods.h"

enum culprit_kind {
    CULPRIT_NEIGHBOUR,
    CULPRIT_SELF,         // The victim's own threads.
    CULPRIT_THROTTLED,    // Its quota, or that of an ancestor.
    CULPRIT_UNDETERMINED, // The wait fits both a quota and a neighbour.
    CULPRIT_IDLE,         // The CPU had yet to wake up.
    CULPRIT_UNKNOWN,
};

struct neighbour_row {
    uint32_t period;
    name_id victim;
    enum culprit_kind kind;
    name_id culprit;      // A neighbour's name, or else one such as "[self]".
    name_id victim_label; // The same two for people.
    name_id culprit_label;
    // As far as they were asked for. NAME_NONE and NO_ID where no one task is to blame.
    name_id comm;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint64_t wait_ns;
    uint64_t victim_wait_ns; // Of all its rows in this period.
};

struct neighbours {
    struct periods periods;
    // By period. Within one, the longest-waiting victim first, and its worst culprit first.
    VECTOR(struct neighbour_row) rows;
};

// The task filter picks victims. `needs` splits culprits by NEED_COMM, NEED_PID, NEED_TID and
// NEED_CPU. It fails unless whole CPUs were recorded. Even then, the result must be deinitialized.
MUST_CHECK struct error *neighbours_init(struct neighbours *neighbours, struct replay *replay,
                                         const struct account_options *options, unsigned needs,
                                         struct notes *notes);
void neighbours_deinit(struct neighbours *neighbours);
