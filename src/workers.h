// Runs numbered jobs on several threads, as one phase of the progress bar.
#pragma once

#include "src/error.h"
#include "src/progress.h"

#define MAX_WORKERS 256

struct workers {
    unsigned count;
    struct progress *progress; // May be NULL.
};

// `worker` is below `workers->count`, and no two jobs with the same one run at once.
typedef struct error *job_function(void *argument, size_t job, unsigned worker);

// The number of CPUs that this process may run on.
unsigned available_cpus();

// Jobs start in order, and the calling thread is worker 0. After a job fails no more are started,
// and the error of the lowest job that failed is returned.
[[nodiscard]] struct error *workers_run(const struct workers *workers, const char *phase,
                                        size_t jobs, job_function *function, void *argument);

// Runs `produce` for each job on any worker, and then `consume` for each job in order, one at a
// time. A job starts only once the job `window` before it was consumed, so both functions may keep
// a job's data in slot `job % window` of an array.
[[nodiscard]] struct error *workers_run_pipeline(const struct workers *workers, const char *phase,
                                                 size_t jobs, size_t window, job_function *produce,
                                                 job_function *consume, void *argument);
