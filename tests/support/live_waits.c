#include "tests/support/live_waits.h"

#include <inttypes.h>
#include <stdlib.h>

#define NS_PER_TICK (10 * NS_PER_MS)

void skip_without_wakeups() {
    skip_without_perf_events();
    skip_unless("tracepoints are not permitted",
                "cgrec -q -o probe.cgz true && cganalyze info probe.cgz | grep sched:sched_waking");
}

uint64_t stolen_ns() {
    return NS_PER_TICK *
           strtoull(run_ok("awk '$1 == \"cpu\" { print $9 }' /proc/stat"), nullptr, 10);
}

uint64_t stolen_since(uint64_t before) {
    uint64_t after = stolen_ns();
    return after ? after - before + NS_PER_TICK : 0;
}

struct csv times_until_report(const char *trace, const struct csv *account, const char *comm) {
    size_t row = csv_row(account, "comm", comm);
    uint64_t read_at = csv_number(account, row, "read_at_ns");
    return csv_parse(
        run_ok("cganalyze threads %s --format csv -t %s --time ,%" PRIu64 ".%09" PRIu64, trace,
               csv_text(account, row, "tid"), read_at / NS_PER_SECOND, read_at % NS_PER_SECOND));
}

void assert_close(uint64_t actual, uint64_t expected, uint64_t slack) {
    assert_near(actual, expected, (double)expected / 50 + (double)slack);
}

void assert_agrees_with_schedstat(const char *trace, const struct csv *account, const char *comm,
                                  uint64_t stolen) {
    size_t row = csv_row(account, "comm", comm);
    uint64_t running = csv_number(account, row, "running_ns");
    uint64_t queued = csv_number(account, row, "queued_ns");
    if (!running)
        skip_because("the kernel keeps no schedstat");
    struct csv times = times_until_report(trace, account, comm);
    uint64_t slack = NS_PER_MS + stolen;
    assert_close(csv_number(&times, 0, "running_ns"), running, slack);
    // The kernel sometimes counts a part of a sleep as queued.
    if (csv_number(&times, 0, "blocked_ns") > slack)
        queued = min_u64(queued, csv_number(&times, 0, "runnable_ns"));
    assert_close(csv_number(&times, 0, "runnable_ns") + csv_number(&times, 0, "throttled_ns"),
                 queued, slack);
}

uint64_t life_ns(const struct csv *threads, size_t row) {
    static const char *const columns[] = {"running_ns", "runnable_ns", "throttled_ns", "blocked_ns",
                                          "unknown_ns"};
    uint64_t sum = 0;
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        sum += csv_number(threads, row, columns[i]);
    return sum;
}

uint64_t trace_duration_ns(const char *trace) {
    struct csv info = csv_parse(run_ok("cganalyze info %s --format csv", trace));
    return csv_sum(&info, "value", "key", "duration_ns");
}
