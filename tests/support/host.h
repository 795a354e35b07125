// Simulates the scheduler of a busy container host of any size, and writes the trace that
// `cgrec -a` would. The same shape always gives the same bytes.
#pragma once

#include "tests/support/host_programs.h"

// In each turn, each CPU wakes a thread or not, and then switches once.
#define HOST_TURN_NS (200 * NS_PER_US)

struct host_shape {
    uint32_t cpus;
    uint32_t threads; // At least four for each CPU.
    uint32_t cgroups; // Pods, and four containers in each. Every eighth container has a quota.
    struct host_programs programs;
    uint64_t turns;
    uint64_t turns_per_flush;
};

// What happened, with the idle task left out.
struct host_truth {
    uint64_t duration_ns;
    uint64_t samples;
    uint64_t running_ns;
    uint64_t faults;
};

struct host_truth write_host(const char *path, const struct host_shape *shape);
