// --format timeline, on the schedule in shop.h, on a simulated host and on a real program.
#include "tests/support/csv.h"
#include "tests/support/host.h"
#include "tests/support/shop.h"
#include "tests/support/stacks.h"

static struct csv timeline(const char *options) {
    skip_without_program("node");
    return csv_parse(run_ok("cganalyze --format timeline -o t.json %s && node " SOURCE_DIR
                            "/tests/support/read_timeline.mjs t.json",
                            options));
}

// "name from+length detail" for each event of one phase, in milliseconds.
static const char *events(const struct csv *rows, const char *track, const char *phase) {
    const char *text = "";
    for (size_t row = 0; row < rows->rows; row++)
        if (!strcmp(csv_text(rows, row, "track"), track) &&
            !strcmp(csv_text(rows, row, "phase"), phase))
            text = arena_format(test_arena(), "%s%s %g+%g %s; ", text, csv_text(rows, row, "name"),
                                (double)csv_number(rows, row, "from_us") / 1000,
                                (double)csv_number(rows, row, "length_us") / 1000,
                                csv_text(rows, row, "detail"));
    return text;
}

static void cpus_and_threads_have_tracks(void **state) {
    write_shop("trace.cgz", 1);
    struct csv rows = timeline("");
    assert_string_equal(events(&rows, "CPU 0", "X"),
                        "web 0+10 10; web 42+18 10; kworker 60+5 30; web 65+5 10; ");
    assert_string_equal(events(&rows, "CPU 1", "X"), "db 0+5 20; db 26+24 20; ");
    assert_string_equal(events(&rows, "db", "X"),
                        "running 0+5 1; uninterruptible 5+20 ; "
                        "runnable 25+1 ; running 26+24 1; blocked 50+50 ; ");
    assert_string_equal(events(&rows, "stuck", "X"), "blocked 0+100 ; ");
    assert_string_equal(csv_text(&rows, csv_row(&rows, "track", "stuck"), "process"), "web");
    assert_string_equal(csv_text(&rows, csv_row(&rows, "track", "CPU 1"), "process"), "CPUs");
}

static void wakeups_and_samples_are_marked(void **state) {
    write_shop("trace.cgz", 1);
    struct csv rows = timeline("");
    assert_string_equal(events(&rows, "web", "i"), "parse 4+0 ; wakeup 40+0 db 20; render 50+0 ; ");
    assert_string_equal(events(&rows, "db", "i"), "wakeup 25+0 [interrupt]; commit 30+0 ; ");
    assert_string_equal(events(&rows, "db", "s"), "wakeup 40+0 ; ");
    assert_string_equal(events(&rows, "web", "f"), "wakeup 40+0 ; ");
}

static void filters_narrow_it(void **state) {
    write_shop("trace.cgz", 1);
    struct csv rows = timeline("--time 20ms,45ms");
    assert_string_equal(events(&rows, "web", "X"),
                        "blocked 20+20 ; runnable 40+2 ; running 42+3 0; ");
    assert_string_equal(events(&rows, "web", "i"), "wakeup 40+0 db 20; ");
    rows = timeline("-t 10 --focus render");
    assert_string_equal(events(&rows, "web", "i"), "wakeup 40+0 db 20; render 50+0 ; ");
    assert_string_equal(events(&rows, "web", "f"), "");
    assert_int_equal(csv_sum(&rows, "length_us", nullptr, nullptr), 100000 + 33000);
    rows = timeline("-G /db");
    assert_int_equal(csv_sum(&rows, "length_us", nullptr, nullptr), 100000 + 29000);
    rows = timeline("-k");
    assert_int_equal(csv_sum(&rows, "length_us", nullptr, nullptr), 100000 + 5000);
    assert_string_equal(events(&rows, "web", "i"), "");
    rows = timeline("-C 1");
    assert_string_equal(events(&rows, "CPU 0", "X"), "");
    assert_string_equal(events(&rows, "db", "s"), "");
    assert_int_equal(timeline("--comms nobody").rows, 0);
    rows = timeline("-C 0");
    assert_contains(events(&rows, "web", "i"), "wakeup 40+0 db 20; ");
}

static void without_switches_it_has_samples_and_says_so(void **state) {
    write_stacks("trace.cgz", "web;main;parse 5\nweb;main;render 5\n");
    struct csv rows = timeline("");
    assert_string_equal(events(&rows, "web", "i"), "parse 0+0 ; render 100+0 ; ");
    assert_contains(run("cganalyze --format timeline").err, "no context switches");
    assert_int_equal(run("cganalyze --format timeline a b").status, 2);
    assert_int_equal(run("cganalyze --format timeline --off-cpu").status, 2);
}

static void a_busy_host_is_the_same_for_any_number_of_workers(void **state) {
    struct host_shape shape = {8, 64, 16, {3, 100, 50}, .turns = 1000, .turns_per_flush = 100};
    struct host_truth truth = write_host("trace.cgz", &shape);
    run_ok("cmp <(cganalyze --format timeline -j 1) <(cganalyze --format timeline -j 7)");
    struct csv rows = timeline("");
    double running_us = (double)truth.running_ns / 1000;
    assert_near(csv_sum(&rows, "length_us", "process", "CPUs"), running_us, running_us / 200);
    assert_near(csv_sum(&rows, "length_us", "name", "running"), running_us, running_us / 200);
}

static void a_real_program_shows_its_sleeps(void **state) {
    skip_without_perf_events();
    run_ok("cgrec sh -c 'exec sleep 0.3'");
    struct csv rows = timeline("");
    assert_true(csv_sum(&rows, "length_us", "name", "blocked") > 290000);
    assert_string_equal(csv_text(&rows, csv_row(&rows, "name", "blocked"), "track"), "sleep");
    assert_contains(csv_text(&rows, csv_row(&rows, "name", "sleep"), "track"), "CPU ");
}

static void a_real_lock_passes_along_an_arrow(void **state) {
    skip_without_root();
    run_ok("cgrec waiter lock");
    skip_unless("the kernel gives no wakeups", "cganalyze info | grep sched_waking");
    struct csv rows = timeline("");
    assert_contains(events(&rows, "contender", "i"), " holder ");
    assert_contains(events(&rows, "contender", "f"), "wakeup ");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_and_threads_have_tracks),
        cmocka_unit_test(wakeups_and_samples_are_marked),
        cmocka_unit_test(filters_narrow_it),
        cmocka_unit_test(without_switches_it_has_samples_and_says_so),
        cmocka_unit_test(a_busy_host_is_the_same_for_any_number_of_workers),
        cmocka_unit_test(a_real_program_shows_its_sleeps),
        cmocka_unit_test(a_real_lock_passes_along_an_arrow),
    };
    return RUN_TESTS(tests);
}
