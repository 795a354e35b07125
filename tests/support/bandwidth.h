// Simulates CPU quotas as old and new kernels enforce them, writes the trace, and keeps the truth
// that no real kernel tells: why each thread waited. /pod/victim has a quota, /pod may have
// one too, and /pod/sibling and /hog have none of their own.
#pragma once

#include "tests/support/schedule.h"

// Threads are pinned, to the CPUs in turn.
struct bandwidth_load {
    uint32_t threads;
    double work_ms; // On average. 0 never rests.
    double rest_ms;
};

struct bandwidth_case {
    uint32_t cpus;
    double quota_ms;
    double period_ms;
    struct bandwidth_load victim;
    struct bandwidth_load hog;
    double poll_ms;      // Between readings of cpu.stat; 0 means 100.
    bool by_task;        // As since Linux 6.18: each thread stops itself, and its stack shows it.
    bool hides_quota;    // The recorder did not find it.
    double pod_quota_ms; // 0 for none.
    struct bandwidth_load sibling;
    bool watches_sibling; // The truth is of that, and not of the victim.
    uint64_t seed;
};

// The victim's waits, summed over its threads.
struct bandwidth_truth {
    double throttled_ms;
    double behind_hog_ms; // Or behind any other cgroup.
    double behind_self_ms;
};

#define BANDWIDTH_LENGTH_MS 4000

struct bandwidth_truth simulate_bandwidth(const char *path, const struct bandwidth_case *play);
