// The command. It is forked first and waits, so that its events are open before it runs.
#pragma once

#include <sys/types.h>

#include "src/error.h"

enum exit_status {
    STATUS_FAILED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

struct workload {
    char *const *words;
    pid_t pid; // 0 if there is none, or it has ended.
    int socket;
    int status; // As a shell would give it.
};

// With `frees_stdout`, what it prints goes to standard error.
[[nodiscard]] struct error *workload_init(struct workload *workload, char *const *words,
                                          bool frees_stdout);
// One that was never released ends without running.
void workload_deinit(struct workload *workload);

// Returns after its exec. If that fails, `status` says how.
[[nodiscard]] struct error *workload_release(struct workload *workload);
bool workload_has_ended(struct workload *workload);
// Returns once it has ended, or at `deadline`, or with `heeds_signals` at a signal to stop.
void workload_wait(struct workload *workload, uint64_t deadline, bool heeds_signals);
