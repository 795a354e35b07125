#include "src/workers.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "src/memory.h"

struct phase {
    const struct workers *workers;
    size_t jobs;
    size_t window;
    job_function *produce;
    job_function *consume; // NULL outside a pipeline.
    void *argument;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t started;
    size_t consumed;
    bool consuming;
    bool *produced; // By slot.
    struct error *error;
    size_t failed_job;
};

struct worker {
    pthread_t thread;
    struct phase *phase;
    unsigned number;
};

unsigned available_cpus() {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)min_u64(MAX_WORKERS, max_u64(1, (uint64_t)count));
}

// Called with the lock held, and lets go of it meanwhile.
static void run_job(struct worker *worker, job_function *function, size_t job) {
    struct phase *phase = worker->phase;
    pthread_mutex_unlock(&phase->lock);
    struct error *error = function(phase->argument, job, worker->number);
    pthread_mutex_lock(&phase->lock);
    if (error && (!phase->error || job < phase->failed_job)) {
        error_destroy(phase->error);
        phase->error = error;
        phase->failed_job = job;
    } else {
        error_destroy(error);
    }
}

static void consume_next(struct worker *worker) {
    struct phase *phase = worker->phase;
    phase->consuming = true;
    run_job(worker, phase->consume, phase->consumed);
    phase->produced[phase->consumed++ % phase->window] = false;
    phase->consuming = false;
    progress_advance(phase->workers->progress, 1);
}

static void produce_next(struct worker *worker) {
    struct phase *phase = worker->phase;
    size_t job = phase->started++;
    run_job(worker, phase->produce, job);
    if (phase->consume)
        phase->produced[job % phase->window] = true;
    else
        progress_advance(phase->workers->progress, 1);
}

static void *work(void *argument) {
    struct worker *worker = argument;
    struct phase *phase = worker->phase;
    pthread_mutex_lock(&phase->lock);
    while (!phase->error && (phase->consume ? phase->consumed : phase->started) < phase->jobs) {
        if (phase->consume && !phase->consuming &&
            phase->produced[phase->consumed % phase->window]) {
            consume_next(worker);
        } else if (phase->started < min_u64(phase->jobs, phase->consumed + phase->window)) {
            produce_next(worker);
        } else {
            pthread_cond_wait(&phase->changed, &phase->lock);
            continue;
        }
        pthread_cond_broadcast(&phase->changed);
    }
    pthread_mutex_unlock(&phase->lock);
    return nullptr;
}

struct error *workers_run_pipeline(const struct workers *workers, const char *phase, size_t jobs,
                                   size_t window, job_function *produce, job_function *consume,
                                   void *argument) {
    AUTO_FREE bool *produced = allocate_zeroed(consume ? window : 0, sizeof *produced);
    struct phase state = {.workers = workers,
                          .jobs = jobs,
                          .window = window,
                          .produce = produce,
                          .consume = consume,
                          .argument = argument,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .produced = produced};
    progress_begin(workers->progress, phase, jobs);

    struct worker crew[MAX_WORKERS] = {{.phase = &state}};
    unsigned running = 1;
    // A thread that cannot be made leaves its jobs to the others.
    for (; running < min_u64(workers->count, jobs); running++) {
        crew[running] = (struct worker){.phase = &state, .number = running};
        if (pthread_create(&crew[running].thread, nullptr, work, &crew[running]))
            break;
    }
    work(&crew[0]);
    for (unsigned i = 1; i < running; i++)
        pthread_join(crew[i].thread, nullptr);
    return state.error;
}

struct error *workers_run(const struct workers *workers, const char *phase, size_t jobs,
                          job_function *function, void *argument) {
    return workers_run_pipeline(workers, phase, jobs, jobs, function, nullptr, argument);
}
