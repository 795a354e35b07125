// Who held the CPU while whom waited for it. A victim's rows sum to its runnable and throttled
// time, which like them is summed over its threads.
#pragma once

#include "analyzer/accounts/blame.h"
#include "analyzer/replay/periods.h"

struct neighbours {
    struct periods periods;
    struct blame blame; // Closed.
};

// The task filter picks victims. `needs` splits culprits by NEED_COMM, NEED_PID, NEED_TID and
// NEED_CPU. It fails unless whole CPUs were recorded. Even then, the result must be deinitialized.
[[nodiscard]] struct error *neighbours_init(struct neighbours *neighbours, struct replay *replay,
                                            const struct account_options *options, unsigned needs,
                                            struct notes *notes);
void neighbours_deinit(struct neighbours *neighbours);
