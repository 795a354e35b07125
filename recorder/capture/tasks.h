// Knows which tasks the trace has been told about, and makes up from /proc the records of those
// that the kernel did not announce. Used by one thread.
#pragma once

#include "recorder/capture/target.h"
#include "recorder/output/journal.h"

// A task that wrote a record.
struct sighting {
    uint64_t time;
    uint32_t pid;
    uint32_t tid;
    bool in_target; // Otherwise it only woke someone.
};

struct tasks {
    struct journal *journal;
    const struct target *target;
    bool finds_sleepers; // Records where each thread sleeps.
    // Gets each MMAP that is made up, and NULL for any other sign of progress.
    void (*told)(void *argument, const struct sideband *mapping);
    void *argument;

    struct map threads; // By tid: the pid, shifted to make room for an `enum acquaintance`.
    struct map parents; // By pid.
    struct map mapped;  // By pid: the round in which its mappings were last told.
    uint64_t round;
};

void tasks_deinit(struct tasks *tasks);
// Announces the threads that the target has at the start.
void tasks_scan(struct tasks *tasks);
// After lost sideband: tells names and mappings again, as of `time`.
void tasks_rescan(struct tasks *tasks, uint64_t time);
// Takes note of a FORK, COMM or EXIT from the kernel.
void tasks_hear(struct tasks *tasks, const struct sideband *record);
// Announces it, if nothing else has.
void tasks_sight(struct tasks *tasks, const struct sighting *sighting);
