// Writes the scheduler's records of a made-up host, as cgrec would. Times are milliseconds from the
// start of the recording, and may be negative. The calls for one CPU come in time order.
//
// A stack is written from its root, with "|" before the kernel's frames: "main;read|pipe_read".
#pragma once

#include "tests/support/synthetic.h"

#define SCHEDULE_IDLE 0
// Tids from here on are of tasks outside the recorder's PID namespace.
#define SCHEDULE_OUTSIDER 900
// 2030-01-01T00:00:00Z, the wall clock at the start.
#define SCHEDULE_EPOCH_SECONDS 1893456000

enum schedule_target {
    SCHEDULE_CPUS,
    SCHEDULE_TASKS,
};

struct schedule_host {
    enum schedule_target target;
    double length_ms;
    uint32_t cpus;   // 0 means 2.
    bool nested;     // In a PID namespace, so tracepoints have other ids than records.
    bool times_only; // Neither stacks nor wakeups.
};

struct schedule_task {
    uint32_t tid;
    const char *comm;
    char state;         // As /proc shows it at the start; 0 for a task that is born later.
    const char *parked; // Its kernel stack then, innermost first and one function a line.
    uint32_t pid;       // 0 means the same as tid.
    uint64_t cgroup;    // 0 means the root.
    bool is_kernels;
    double born_ms;
};

struct schedule;

struct schedule *schedule_create(const char *path, struct schedule_host host);
void schedule_finish(struct schedule *schedule);
// For records and facts of other kinds.
struct synthetic *schedule_trace(struct schedule *schedule);
uint64_t schedule_time(double ms);

void schedule_task(struct schedule *schedule, struct schedule_task task);
// Says who holds a CPU, without a record. At first it is idle.
void schedule_seat(struct schedule *schedule, uint32_t cpu, uint32_t tid);
// The holder leaves for `next`, in `state`: R if preempted, S, D, or X if it exits. `stack` may be
// NULL.
void schedule_switch(struct schedule *schedule, uint32_t cpu, double ms, char state,
                     const char *stack, uint32_t next);
// By the holder; or by an interrupt, if `stack` is NULL.
void schedule_wake(struct schedule *schedule, uint32_t cpu, double ms, const char *stack,
                   uint32_t woken);
void schedule_sample(struct schedule *schedule, uint32_t cpu, double ms, const char *stack);
// The kernel reports that the CPU's records since its last one were lost.
void schedule_loss(struct schedule *schedule, uint32_t cpu, double ms);
