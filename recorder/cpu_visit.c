#include "recorder/cpu_visit.h"

#include <sched.h>
#include <stdatomic.h>

#include "src/parse.h"
#include "src/threads.h"

#define SET_SIZE CPU_ALLOC_SIZE(MAX_CPUS)
#define PATIENCE_NS (20 * NS_PER_MS)

struct tour {
    const u32_vector *cpus;
    atomic_size_t visited;
};

static void *travel(void *argument) {
    struct tour *tour = argument;
    thread_hurry();
    AUTO_FREE cpu_set_t *one = allocate_zeroed(1, SET_SIZE);
    vector_for_each (cpu, tour->cpus) {
        CPU_ZERO_S(SET_SIZE, one);
        CPU_SET_S(*cpu, SET_SIZE, one);
        sched_setaffinity(0, SET_SIZE, one);
        tour->visited++;
    }
    return nullptr;
}

void visit_cpus(const u32_vector *cpus) {
    AUTO_FREE cpu_set_t *here = allocate_zeroed(1, SET_SIZE);
    struct tour tour = {cpus};
    pthread_t traveller;
    struct error *error = thread_start("cgrec-visit", travel, &tour, &traveller);
    error_destroy(error);
    if (error)
        return;
    for (size_t seen = 0; !thread_join_within(traveller, PATIENCE_NS); seen = tour.visited) {
        if (tour.visited != seen)
            continue;
        // It is free to go on from a CPU where we can run.
        CPU_ZERO_S(SET_SIZE, here);
        CPU_SET_S((size_t)sched_getcpu(), SET_SIZE, here);
        pthread_setaffinity_np(traveller, SET_SIZE, here);
    }
}
