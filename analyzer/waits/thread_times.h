// Each thread's time by state, its switches and its run-queue delays, for the whole of a trace or
// for each interval of it.
#pragma once

#include "analyzer/replay/periods.h"
#include "analyzer/waits/blind_spots.h"
#include "analyzer/waits/cast.h"
#include "analyzer/waits/delays.h"

struct thread_times {
    struct stack_context task; // As it last was. Its time is the start of the interval.
    uint32_t actor;
    struct time_totals totals;
    uint64_t voluntary;
    uint64_t involuntary;
    struct delay_summary delay; // From a wakeup or a preemption to the next switch-in.
};

// Bucket i holds the delays from 2^i up to 2^(i+1) microseconds, and the first also shorter ones.
#define DELAY_BUCKETS 55

struct delay_histogram {
    uint64_t time; // The start of its interval.
    uint64_t counts[DELAY_BUCKETS];
};

struct all_thread_times {
    VECTOR(struct thread_times) rows; // By interval, then those that most wanted a CPU first.
    struct time_totals totals;
    struct delay_summary delay;
    uint64_t threads;
    struct periods periods;
    VECTOR(struct delay_histogram) histograms; // By interval.
};

// `interval_ns` is 0 for the whole. Even after an error, the result must be deinitialized.
[[nodiscard]] struct error *all_thread_times_init(struct all_thread_times *result,
                                                  struct replay *replay,
                                                  const struct task_filter *tasks,
                                                  uint64_t interval_ns, struct notes *notes);
void all_thread_times_deinit(struct all_thread_times *result);
