// The events that `cgrec -a` opens by default, and the records that the kernel writes for them.
#pragma once

#include "tests/support/synthetic.h"

#define HOST_SAMPLE_PERIOD NS_PER_MS

// A thread on a CPU. All zeroes but the cgroup is the idle task.
struct host_task {
    uint32_t pid;
    uint32_t tid;
    uint64_t cgroup;
};

// The running totals of one CPU.
struct host_counters {
    uint64_t switches;
    uint64_t migrations;
    uint64_t faults;
};

// Who runs where, when, and in which stack.
struct host_moment {
    uint32_t cpu;
    uint64_t time;
    struct host_task task;
    struct words chain;
};

void host_events_add(struct synthetic *trace, uint32_t cpus);
void host_write_sample(struct synthetic *trace, struct host_moment now);
void host_write_wakeup(struct synthetic *trace, struct host_moment now, uint32_t woken);
void host_write_switch(struct synthetic *trace, struct host_moment now, struct host_task next,
                       bool preempted, struct host_counters counters);
void host_write_counter_facts(struct synthetic *trace, uint32_t cpu, uint64_t time,
                              struct host_counters counters);
