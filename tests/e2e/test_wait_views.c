// The waits and threads views, on schedules that are known exactly.
#include "tests/support/csv.h"
#include "tests/support/schedule.h"
#include "tests/support/shop.h"

static struct csv shop_csv(const char *options) {
    write_shop("trace.cgz", 1);
    return csv_parse(run_ok("TZ=UTC cganalyze --format csv %s", options));
}

static void a_wait_has_its_start_its_stack_and_its_waker(void **state) {
    struct csv csv = shop_csv("waits");
    assert_int_equal(csv_number(&csv, 0, "start_ns"),
                     SCHEDULE_EPOCH_SECONDS * NS_PER_SECOND + 10 * NS_PER_MS);
    assert_contains(csv_text(&csv, 0, "start"), "2030-01-01T00:00:00.010000");
    assert_int_equal(csv_number(&csv, 0, "wait_ns"), 32 * NS_PER_MS);
    assert_int_equal(csv_number(&csv, 0, "runnable_ns"), 2 * NS_PER_MS);
    assert_string_equal(csv_text(&csv, 0, "comm"), "web");
    assert_string_equal(csv_text(&csv, 0, "state"), "blocked");
    assert_string_equal(csv_text(&csv, 0, "stack"), "main;serve;lock;entry_SYSCALL_64;"
                                                    "do_syscall_64;__x64_sys_futex;futex_wait");
    assert_string_equal(csv_text(&csv, 0, "waker"), "db (20)");
    assert_string_equal(csv_text(&csv, 0, "waker_stack"),
                        "main;commit;unlock;entry_SYSCALL_64;"
                        "do_syscall_64;__x64_sys_futex;futex_wake");
    assert_string_equal(csv_text(&csv, 1, "state"), "uninterruptible");
    assert_string_equal(csv_text(&csv, 1, "waker"), "[interrupt]");
    assert_string_equal(csv_text(&csv, 2, "waker"), "[preempted]");
    assert_string_equal(csv_text(&csv, 3, "comm"), "stuck");
    assert_string_equal(csv_text(&csv, 3, "seen"), "middle");
}

static void text_puts_contended_waits_before_idle_ones(void **state) {
    write_shop("trace.cgz", 1);
    char *text = run_ok("TZ=UTC cganalyze waits | tr -s ' '");
    assert_contains(text, " 32.0 ms 00:00:00.010000 0.010 10 web blocked futex db (20)\n");
    assert_contains(text, " waited in: lock < serve < main\n");
    assert_contains(text, " woken from: unlock < commit < main\n");
    assert_contains(strstr(text, "db (20)"), ">100 ms");
    assert_contains(text, " waited in: futex_wait < __x64_sys_futex\n");
}

static void a_time_from_a_log_finds_the_whole_wait(void **state) {
    write_shop("trace.cgz", 100);
    static const char *const stamps[] = {"2030-01-01T00:00:04.210Z",
                                         "'2030-01-01 01:00:04.21+01:00'",
                                         "'2030-01-01 00:00:04.210 UTC'", "1893456004.21", "2,3"};
    for (size_t i = 0; i < ARRAY_SIZE(stamps); i++) {
        struct csv csv =
            csv_parse(run_ok("cganalyze waits -t 10 --format csv --time %s", stamps[i]));
        assert_int_equal(csv.rows, 1);
        assert_int_equal(csv_number(&csv, 0, "wait_ns"), 3200 * NS_PER_MS);
    }
}

static void filters_pick_among_the_waits(void **state) {
    static const char *const choices[][2] = {
        {"waits --state D", "db"},         {"waits -m 31ms -M 33ms", "web"},
        {"waits --focus fsync", "db"},     {"waits --top 1", "web"},
        {"waits --state runnable", "web"}, {"waits -G /db -m 40ms", "db"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
        struct csv csv = shop_csv(choices[i][0]);
        assert_int_equal(csv.rows, 1);
        assert_string_equal(csv_text(&csv, 0, "comm"), choices[i][1]);
    }
}

// The thread sleeps 3,000 times, and waits i microseconds for its CPU after sleep number i.
static void write_ticker() {
    struct schedule *schedule =
        schedule_create("trace.cgz", (struct schedule_host){SCHEDULE_TASKS, 30000});
    schedule_task(schedule, (struct schedule_task){10, "ticker", 'R'});
    schedule_task(schedule, (struct schedule_task){SCHEDULE_OUTSIDER, "hog", 'R'});
    schedule_switch(schedule, 0, -1, 'R', nullptr, 10);
    for (int i = 1; i <= 3000; i++) {
        double start = 10 * (i - 1);
        schedule_switch(schedule, 0, start + 1, 'S', i == 7 ? "main;rare" : "main;usual",
                        SCHEDULE_OUTSIDER);
        schedule_wake(schedule, 0, start + 5, nullptr, 10);
        schedule_switch(schedule, 0, start + 5 + i / 1000.0, 'R', nullptr, 10);
    }
    schedule_finish(schedule);
}

static void a_rare_wait_is_not_crowded_out_by_a_usual_one(void **state) {
    write_ticker();
    struct csv csv = csv_parse(run_ok("cganalyze waits --format csv --per-stack 2"));
    assert_int_equal(csv.rows, 3);
    assert_int_equal(csv_number(&csv, 0, "wait_ns"), 7000 * NS_PER_US);
    assert_int_equal(csv_number(&csv, 1, "wait_ns"), 6999 * NS_PER_US);
    assert_string_equal(csv_text(&csv, 2, "stack"), "main;rare");
    assert_contains(run_ok("cganalyze waits"), "2,999 waits in all");
}

static void percentiles_of_the_run_queue_delay(void **state) {
    write_ticker();
    struct csv csv = csv_parse(run_ok("cganalyze threads --format csv"));
    assert_near(csv_number(&csv, 0, "delay_p50_ns"), 1500e3, 1500e3 * 0.016);
    assert_near(csv_number(&csv, 0, "delay_p99_ns"), 2970e3, 2970e3 * 0.016);
    assert_int_equal(csv_number(&csv, 0, "delay_max_ns"), 3000 * NS_PER_US);
    assert_int_equal(csv_number(&csv, 0, "voluntary_switches"), 3000);
}

static void the_histogram_counts_each_delay_once(void **state) {
    write_ticker();
    struct csv csv = csv_parse(run_ok("cganalyze threads --histogram --format csv"));
    assert_int_equal(csv_sum(&csv, "count", nullptr, nullptr), 3000);
    assert_int_equal(csv_sum(&csv, "count", "from_ns", "512000"), 512);
    assert_int_equal(csv_sum(&csv, "count", "from_ns", "2048000"), 3000 - 2047);
    assert_contains(run_ok("cganalyze threads --histogram"), "1,024  ********************");
    csv = csv_parse(run_ok("cganalyze threads --histogram -I 10000 --format csv"));
    assert_int_equal(csv_sum(&csv, "count", "time", "10.000000"), 1000);
}

static void intervals_split_each_thread(void **state) {
    struct csv csv = shop_csv("threads -I 25 -t 10");
    static const uint64_t running_ms[] = {10, 8, 15, 0}, switches[] = {1, 0, 2, 0};
    assert_int_equal(csv.rows, 4);
    for (size_t row = 0; row < csv.rows; row++) {
        assert_int_equal(csv_number(&csv, row, "running_ns"), running_ms[row] * NS_PER_MS);
        assert_int_equal(csv_number(&csv, row, "running_ns") + csv_number(&csv, row, "blocked_ns") +
                             csv_number(&csv, row, "runnable_ns"),
                         25 * NS_PER_MS);
        assert_int_equal(csv_number(&csv, row, "voluntary_switches") +
                             csv_number(&csv, row, "involuntary_switches"),
                         switches[row]);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_has_its_start_its_stack_and_its_waker),
        cmocka_unit_test(text_puts_contended_waits_before_idle_ones),
        cmocka_unit_test(a_time_from_a_log_finds_the_whole_wait),
        cmocka_unit_test(filters_pick_among_the_waits),
        cmocka_unit_test(a_rare_wait_is_not_crowded_out_by_a_usual_one),
        cmocka_unit_test(percentiles_of_the_run_queue_delay),
        cmocka_unit_test(the_histogram_counts_each_delay_once),
        cmocka_unit_test(intervals_split_each_thread),
    };
    return RUN_TESTS(tests);
}
