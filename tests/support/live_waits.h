// For tests that record the workload `waiter` into trace.cgz, and compare with its own account.
#pragma once

#include "tests/support/csv.h"

// A bash function: `until_named PID NAME` waits until the process has a sleeping thread so named.
#define UNTIL_NAMED                                                                                \
    "until_named() { for _ in {1..2000}; do grep -qs \"($2) S\" /proc/$1/task/*/stat && break; "   \
    "sleep 0.005; done; }; "

// Skips the test unless cgrec may record tracepoints.
void skip_without_wakeups();

// What the hypervisor has taken from all CPUs. Switch records count it as running, and
// the kernel's account does not.
uint64_t stolen_ns();
// The most that it can have taken since that reading, which is in whole ticks.
uint64_t stolen_since(uint64_t before);

// The row of the threads view for a thread that `account` names, up to when it read its schedstat.
struct csv times_until_report(const char *trace, const struct csv *account, const char *comm);
void assert_agrees_with_schedstat(const char *trace, const struct csv *account, const char *comm,
                                  uint64_t stolen);

// To within 2%, and `slack` more.
void assert_close(uint64_t actual, uint64_t expected, uint64_t slack);

// The sum of a row's states.
uint64_t life_ns(const struct csv *threads, size_t row);
uint64_t trace_duration_ns(const char *trace);
