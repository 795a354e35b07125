// The state machine, on schedules whose every nanosecond is known.
#include "tests/support/csv.h"
#include "tests/support/schedule.h"

#define IDLE SCHEDULE_IDLE

// Every kind of recording that has wakeups must tell the same.
static const struct schedule_host hosts[] = {
    {SCHEDULE_CPUS, 100},
    {SCHEDULE_TASKS, 100},
    {SCHEDULE_CPUS, 100, .nested = true},
    {SCHEDULE_TASKS, 100, .nested = true},
};

// NOLINTBEGIN(bugprone-macro-parentheses): `host` is a name being declared.
#define for_each_host(host)                                                                        \
    for (const struct schedule_host *host = hosts; host < hosts + ARRAY_SIZE(hosts); host++)
// NOLINTEND(bugprone-macro-parentheses)

// A line for each thread, by name: its milliseconds running, runnable, blocked and unknown.
static const char *times(const char *options) {
    return run_ok("cganalyze threads t.cgz --format csv %s | awk -F, 'NR > 1 { print $3, $5 / 1e6, "
                  "$6 / 1e6, $8 / 1e6, $9 / 1e6 }' | LC_ALL=C sort",
                  options);
}

static struct schedule *begin(const struct schedule_host *host) {
    struct schedule *schedule = schedule_create("t.cgz", *host);
    schedule_task(schedule, (struct schedule_task){10, "a", 'R'});
    schedule_switch(schedule, 0, -1, 'R', nullptr, 10);
    return schedule;
}

static void write_sleep_and_preemption(const struct schedule_host *host) {
    struct schedule *schedule = begin(host);
    schedule_task(schedule, (struct schedule_task){20, "b", 'S'});
    schedule_switch(schedule, 0, 10, 'S', nullptr, IDLE);
    schedule_wake(schedule, 0, 30, nullptr, 10);
    schedule_switch(schedule, 0, 30.5, 'R', nullptr, 10);
    schedule_wake(schedule, 0, 40, "main", 20);
    schedule_switch(schedule, 0, 45, 'R', nullptr, 20);
    schedule_switch(schedule, 0, 70, 'D', nullptr, 10);
    schedule_finish(schedule);
}

static void wakeups_part_blocked_from_runnable(void **state) {
    for_each_host(host) {
        write_sleep_and_preemption(host);
        assert_string_equal(times(""), "a 54.5 25.5 20 0\nb 25 5 70 0\n");
        struct csv csv = csv_parse(run_ok("cganalyze threads t.cgz --format csv"));
        size_t a = csv_row(&csv, "comm", "a"), b = csv_row(&csv, "comm", "b");
        assert_int_equal(csv_number(&csv, b, "uninterruptible_ns"), 30 * NS_PER_MS);
        assert_int_equal(csv_number(&csv, a, "voluntary_switches"), 1);
        assert_int_equal(csv_number(&csv, a, "involuntary_switches"), 1);
        assert_int_equal(csv_number(&csv, a, "delay_max_ns"), 25 * NS_PER_MS);
        assert_int_equal(csv_number(&csv, b, "delay_max_ns"), 5 * NS_PER_MS);
    }
}

static void without_wakeups_their_delay_is_blocked_and_a_line_says_so(void **state) {
    write_sleep_and_preemption(&(struct schedule_host){SCHEDULE_TASKS, 100, .times_only = true});
    assert_string_equal(times(""), "a 54.5 25 20.5 0\nb 25 0 75 0\n");
    struct outcome outcome = run("cganalyze --off-cpu t.cgz");
    assert_contains(outcome.err, "no stacks");
    assert_contains(outcome.err, "--switches stacks");
    assert_int_equal(strchr(outcome.err, '\n')[1], 0);
    assert_contains(run("cganalyze --off-cpu t.cgz --state D").err, "cannot tell kinds of sleep");
}

static void time_cuts_intervals_at_its_edges(void **state) {
    for_each_host(host) {
        write_sleep_and_preemption(host);
        assert_string_equal(times("--time 0.02,0.05"), "a 14.5 5.5 10 0\nb 5 5 20 0\n");
        assert_string_equal(times("--time 0.08,0.09"), "a 10 0 0 0\nb 0 0 10 0\n");
    }
}

static void waits_at_the_edges_count(void **state) {
    for_each_host(host) {
        struct schedule *schedule = begin(host);
        schedule_task(schedule, (struct schedule_task){11, "deadlocked", 'S', .pid = 10});
        schedule_task(schedule, (struct schedule_task){12, "riser", 'S', .pid = 10});
        schedule_wake(schedule, 0, 40, "main", 12);
        schedule_switch(schedule, 1, 40.5, 'R', nullptr, 12);
        schedule_switch(schedule, 0, 60, 'S', nullptr, IDLE);
        schedule_switch(schedule, 1, 90, 'S', nullptr, IDLE);
        schedule_finish(schedule);
        assert_string_equal(times(""), "a 60 0 40 0\ndeadlocked 0 0 100 0\nriser 49.5 0.5 50 0\n");
    }
}

static void a_reused_id_is_a_new_thread(void **state) {
    for_each_host(host) {
        struct schedule *schedule = begin(host);
        schedule_task(schedule, (struct schedule_task){20, "first", .born_ms = 5});
        schedule_switch(schedule, 1, 6, 'R', nullptr, 20);
        schedule_switch(schedule, 1, 20, 'X', nullptr, IDLE);
        schedule_task(schedule, (struct schedule_task){20, "second", .born_ms = 70});
        schedule_switch(schedule, 1, 72, 'R', nullptr, 20);
        schedule_switch(schedule, 1, 80, 'X', nullptr, IDLE);
        schedule_finish(schedule);
        assert_string_equal(times(""), "a 100 0 0 0\nfirst 14 1 0 0\nsecond 8 2 0 0\n");
    }
}

static void a_thread_that_is_both_found_and_born_is_one(void **state) {
    for_each_host(host) {
        struct schedule *schedule = begin(host);
        schedule_task(schedule, (struct schedule_task){11, "young", 'S', .pid = 10});
        schedule_task(schedule, (struct schedule_task){11, "young", .pid = 10, .born_ms = -0.5});
        schedule_finish(schedule);
        assert_string_equal(times(""), "a 100 0 0 0\nyoung 0 0 100 0\n");
    }
}

static void a_thread_whose_exit_was_lost_ends_when_its_id_is_reused(void **state) {
    struct schedule *schedule = begin(hosts);
    schedule_task(schedule, (struct schedule_task){20, "first", .born_ms = 5});
    schedule_switch(schedule, 1, 6, 'R', nullptr, 20);
    schedule_switch(schedule, 1, 20, 'S', nullptr, IDLE);
    schedule_task(schedule, (struct schedule_task){20, "second", .born_ms = 70});
    schedule_switch(schedule, 1, 72, 'R', nullptr, 20);
    schedule_finish(schedule);
    assert_string_equal(times(""), "a 100 0 0 0\nfirst 14 1 0 50\nsecond 28 2 0 0\n");
}

static void lost_records_are_unknown_and_no_wait(void **state) {
    for_each_host(host) {
        struct schedule *schedule = begin(host);
        schedule_task(schedule, (struct schedule_task){20, "b", 'R'});
        schedule_switch(schedule, 0, 10, 'R', nullptr, 20);
        schedule_switch(schedule, 0, 20, 'S', nullptr, 10);
        schedule_loss(schedule, 0, 80);
        schedule_wake(schedule, 0, 80, "main", 20);
        schedule_switch(schedule, 0, 80, 'S', nullptr, 20);
        schedule_finish(schedule);
        assert_string_equal(times(""), "a 10 10 20 60\nb 30 10 0 60\n");
        struct outcome outcome = run("cganalyze --off-cpu t.cgz --format folded");
        assert_int_equal(folded_weight(outcome.out, ""), 40 * NS_PER_MS);
        assert_contains(outcome.err, "unknown");
    }
}

static void the_idle_task_is_no_thread(void **state) {
    struct schedule *schedule = schedule_create("t.cgz", hosts[0]);
    for (uint32_t cpu = 0; cpu < 2; cpu++) {
        schedule_task(schedule, (struct schedule_task){10 + cpu, "sleeper", 'S'});
        for (int ms = 0; ms < 100; ms += 2) {
            schedule_wake(schedule, cpu, ms + 1, nullptr, 10 + cpu);
            schedule_switch(schedule, cpu, ms + 1.25, 'R', nullptr, 10 + cpu);
            schedule_switch(schedule, cpu, ms + 1.5, 'S', nullptr, IDLE);
        }
    }
    schedule_finish(schedule);
    assert_string_equal(times(""), "sleeper 12.5 12.5 75 0\nsleeper 12.5 12.5 75 0\n");
    struct csv csv = csv_parse(run_ok("cganalyze threads t.cgz --format csv"));
    assert_int_equal(csv_sum(&csv, "involuntary_switches", nullptr, nullptr), 0);
    assert_int_equal(csv_sum(&csv, "voluntary_switches", nullptr, nullptr), 100);
}

static void a_wakeup_may_overtake_the_switch_out(void **state) {
    for_each_host(host) {
        struct schedule *schedule = begin(host);
        schedule_wake(schedule, 1, 9.999, nullptr, 10);
        schedule_switch(schedule, 0, 10, 'S', nullptr, IDLE);
        schedule_switch(schedule, 1, 10.5, 'R', nullptr, 10);
        // This one finds the thread running, and has nothing to do with its next sleep.
        schedule_wake(schedule, 0, 20, nullptr, 10);
        schedule_switch(schedule, 1, 50, 'S', nullptr, IDLE);
        schedule_finish(schedule);
        assert_string_equal(times(""), "a 49.5 0.5 50 0\n");
    }
}

static void a_task_outside_the_namespace_wakes_but_has_no_row(void **state) {
    for (const struct schedule_host *host = hosts + 2; host < hosts + 4; host++) {
        struct schedule *schedule = begin(host);
        schedule_task(schedule, (struct schedule_task){SCHEDULE_OUTSIDER, "outsider", 'R'});
        schedule_wake(schedule, 0, 9, nullptr, SCHEDULE_OUTSIDER);
        schedule_switch(schedule, 0, 10, 'S', nullptr, SCHEDULE_OUTSIDER);
        schedule_wake(schedule, 0, 50, "|pipe_write", 10);
        schedule_switch(schedule, 0, 60, 'R', nullptr, 10);
        schedule_finish(schedule);
        assert_string_equal(times(""), "a 50 10 40 0\n");
        assert_contains(run_ok("cganalyze --off-cpu t.cgz -s waker"),
                        "100.00%  50.0 ms  outsider [outside");
    }
}

static void time_on_cpus_that_were_not_recorded_is_no_wait(void **state) {
    struct schedule *schedule = begin(hosts);
    synthetic_property(schedule_trace(schedule), "online_cpus", "0-3");
    schedule_task(schedule, (struct schedule_task){20, "elsewhere", 'R'});
    schedule_switch(schedule, 0, 10, 'R', nullptr, IDLE);
    schedule_switch(schedule, 0, 60, 'R', nullptr, 10);
    schedule_finish(schedule);
    assert_string_equal(times(""), "a 50 0 0 50\n");
    assert_contains(run("cganalyze threads t.cgz").err, "only some CPUs");
}

// Eight threads hop between two CPUs for a second, over many chunks.
static void write_random_schedule(const struct schedule_host *host, double *running_ms) {
    enum {
        THREADS = 8,
        STEPS = 8000
    };
    struct schedule_host longer = *host;
    longer.length_ms = (double)STEPS / 8;
    struct schedule *schedule = schedule_create("t.cgz", longer);
    for (uint32_t tid = 1; tid <= THREADS; tid++)
        schedule_task(schedule, (struct schedule_task){tid, "hopper", 'S'});
    uint32_t holders[2] = {IDLE, IDLE};
    bool awake[THREADS + 1] = {true};
    uint64_t seed = 1;
    for (int step = 0; step < STEPS; step++) {
        uint32_t cpu = (uint32_t)random_below(&seed, 2);
        uint32_t tid = (uint32_t)random_below(&seed, THREADS + 1);
        if (!awake[tid]) {
            schedule_wake(schedule, cpu, step / 8.0, holders[cpu] ? "main;post" : nullptr, tid);
            awake[tid] = true;
        } else if (tid != holders[cpu] && (!tid || tid != holders[!cpu])) {
            awake[holders[cpu]] = !holders[cpu] || (tid && random_below(&seed, 2));
            schedule_switch(schedule, cpu, step / 8.0, awake[holders[cpu]] ? 'R' : 'S', "main",
                            tid);
            holders[cpu] = tid;
        } else if (holders[cpu]) {
            schedule_sample(schedule, cpu, step / 8.0, "main;work");
        }
        running_ms[holders[0]] += 1 / 8.0;
        running_ms[holders[1]] += 1 / 8.0;
    }
    schedule_finish(schedule);
}

static void states_sum_to_each_life_for_any_number_of_workers(void **state) {
    for_each_host(host) {
        double running_ms[9] = {};
        write_random_schedule(host, running_ms);
        struct csv csv = csv_parse(run_ok("cganalyze threads t.cgz --format csv"));
        assert_int_equal(csv.rows, 8);
        for (size_t row = 0; row < csv.rows; row++) {
            uint64_t running = csv_number(&csv, row, "running_ns");
            assert_int_equal(running, running_ms[csv_number(&csv, row, "tid")] * NS_PER_MS);
            assert_int_equal(running + csv_number(&csv, row, "runnable_ns") +
                                 csv_number(&csv, row, "throttled_ns") +
                                 csv_number(&csv, row, "blocked_ns"),
                             NS_PER_SECOND);
        }
        const char *wall = run_ok("cganalyze --wall t.cgz --format folded -s state,waker -j 1");
        assert_int_equal(folded_weight(wall, ""), 8 * NS_PER_SECOND);
        assert_string_equal(run_ok("cganalyze --wall t.cgz --format folded -s state,waker -j 5"),
                            wall);
        assert_string_equal(run_ok("cganalyze waits t.cgz -j 5"),
                            run_ok("cganalyze waits t.cgz -j 1"));
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wakeups_part_blocked_from_runnable),
        cmocka_unit_test(without_wakeups_their_delay_is_blocked_and_a_line_says_so),
        cmocka_unit_test(time_cuts_intervals_at_its_edges),
        cmocka_unit_test(waits_at_the_edges_count),
        cmocka_unit_test(a_reused_id_is_a_new_thread),
        cmocka_unit_test(a_thread_that_is_both_found_and_born_is_one),
        cmocka_unit_test(a_thread_whose_exit_was_lost_ends_when_its_id_is_reused),
        cmocka_unit_test(lost_records_are_unknown_and_no_wait),
        cmocka_unit_test(the_idle_task_is_no_thread),
        cmocka_unit_test(a_wakeup_may_overtake_the_switch_out),
        cmocka_unit_test(a_task_outside_the_namespace_wakes_but_has_no_row),
        cmocka_unit_test(time_on_cpus_that_were_not_recorded_is_no_wait),
        cmocka_unit_test(states_sum_to_each_life_for_any_number_of_workers),
    };
    return RUN_TESTS(tests);
}
