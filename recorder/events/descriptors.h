// The planned events, opened on each CPU for each thread or cgroup of the target.
#pragma once

#include "recorder/events/drain.h"
#include "recorder/events/plan.h"

struct descriptor {
    int fd;
    uint32_t event;
    uint32_t place; // Of its CPU, among those online.
};

struct descriptors {
    struct plan *plan;
    struct drain *drain;
    VECTOR(struct descriptor) list;
    size_t subjects;    // Threads or cgroups.
    size_t first_alive; // The tasks of all earlier descriptors have ended.
    // The generic events of a hybrid CPU's efficiency cores are another PMU's.
    u32_vector efficiency_cpus;
    uint64_t efficiency_pmu;
};

// Adds their ids to the plan's events. The sideband is on from here, except for a command's.
[[nodiscard]] struct error *descriptors_init(struct descriptors *descriptors, struct plan *plan,
                                             struct drain *drain);
void descriptors_deinit(struct descriptors *descriptors);

// Enables the profiled events, or the others. A command's enable themselves at its exec.
void descriptors_enable(const struct descriptors *descriptors, bool profiled);
void descriptors_disable(const struct descriptors *descriptors);
// Whether every task that is followed has exited.
bool descriptors_have_hung_up(struct descriptors *descriptors);
