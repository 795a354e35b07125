#include "tests/support/csv.h"
#include "tests/support/schedule.h"
#include "tests/support/stacks.h"

// Each line stands for so many samples, of this period.
static void write_samples(const char *path, unsigned period, const char *counted) {
    CLEANUP(buffer_deinit) struct buffer lines = {};
    for (const char *line = counted; *line; line = strchr(line, '\n') + 1) {
        int length = (int)strcspn(line, " ");
        for (long left = strtol(line + length, nullptr, 10); left; left--)
            buffer_format(&lines, "%.*s %u\n", length, line, period);
    }
    write_stacks(path, buffer_string(&lines));
}

// The processes swap their ids, and the second trace is sampled half as often.
static void write_pair() {
    write_samples("old.cgz", 10,
                  "web;main;parse 500\nweb;main;render 300\ndb;main;scan 198\ndb;main;gone 2\n");
    write_samples("new.cgz", 20,
                  "db;main;scan 210\nweb;main;parse 250\nweb;main;render 290\nweb;main;zip 250\n");
}

static struct csv diff(const char *options) {
    return csv_parse(run_ok("cganalyze diff old.cgz new.cgz --format csv %s", options));
}

static void changes_come_largest_first_with_noise_marked(void **state) {
    write_pair();
    assert_string_equal(
        run_ok("cganalyze diff old.cgz new.cgz --format csv | cut -d, -f1-4,6-"),
        "before_pct,after_pct,delta_pct,noise,before,after,before_samples,after_samples,comm,dso,"
        "symbol\n"
        "50.00,25.00,-25.00,0,5000,5000,500,250,web,[JIT],parse\n"
        "0.00,25.00,25.00,0,0,5000,0,250,web,[JIT],zip\n"
        "19.80,21.00,1.20,1,1980,4200,198,210,db,[JIT],scan\n"
        "30.00,29.00,-1.00,1,3000,5800,300,290,web,[JIT],render\n"
        "0.20,0.00,-0.20,1,20,0,2,0,db,[JIT],gone\n");
    char *text = run_ok("cganalyze diff old.cgz new.cgz --sort symbol | tr -s ' '");
    assert_contains(text, "# The total changes by +100.0%\n");
    assert_contains(text, " 0.00% 25.00% +25.00% 0 ns 5.00 us zip\n");
    assert_contains(text, " 30.00% 29.00% -1.00% ~ 3.00 us 5.80 us render\n");
}

static void few_samples_prove_nothing_whatever_they_weigh(void **state) {
    write_samples("old.cgz", 1000000000, "web;parse 3\nweb;render 1\n");
    write_samples("new.cgz", 1000000000, "web;parse 1\nweb;render 3\n");
    struct csv rows = diff("");
    assert_int_equal(csv_sum(&rows, "noise", nullptr, nullptr), 2);
    assert_string_equal(csv_text(&rows, 0, "p_value"), "0.485714");
}

static void keys_filters_and_limits_apply_to_both_sides(void **state) {
    write_pair();
    struct csv rows = diff("--sort comm");
    assert_string_equal(csv_text(&rows, csv_row(&rows, "comm", "db"), "delta_pct"), "1.00");
    rows = diff("--sort symbol --children");
    assert_string_equal(csv_text(&rows, csv_row(&rows, "symbol", "main"), "delta_pct"), "0.00");
    assert_int_equal(csv_sum(&rows, "after", "symbol", "main"), 20000);
    rows = diff("--comms web --percentage relative");
    assert_string_equal(csv_text(&rows, csv_row(&rows, "symbol", "parse"), "before_pct"), "62.50");
    rows = diff("--percent-limit 30");
    assert_int_equal(rows.rows, 2);
    assert_string_equal(csv_text(&rows, 1, "after_pct"), "29.00");
    assert_int_equal(diff("--symbols zip").rows, 1);
    assert_int_equal(diff("--comms nobody").rows, 0);
}

static void folded_lines_have_both_weights(void **state) {
    write_pair();
    const char *folded = "cganalyze diff old.cgz new.cgz --format folded";
    assert_string_equal(run_ok("%s", folded), "db;main;gone 20 0\n"
                                              "db;main;scan 1980 4200\n"
                                              "web;main;parse 5000 5000\n"
                                              "web;main;render 3000 5800\n"
                                              "web;main;zip 0 5000\n");
    assert_contains(run_ok("%s --normalize", folded), "web;main;parse 10000 5000\n");
    assert_string_equal(run_ok("%s --focus gone", folded), "db;main;gone 20 0\n");
    assert_string_equal(run_ok("%s --focus zip", folded), "web;main;zip 0 5000\n");
    skip_without_flamegraph();
    assert_contains(run_ok("%s | perl " FLAMEGRAPH, folded),
                    "<title>zip (5,000 samples, 25.00%; +25.00%)");
}

// One thread waits for a lock, then for a disk, and sleeps for the rest of a second.
static void write_waits(const char *path, double lock_ms, double disk_ms) {
    struct schedule *schedule = schedule_create(path, (struct schedule_host){SCHEDULE_CPUS, 1000});
    schedule_task(schedule, (struct schedule_task){10, "web", 'R'});
    schedule_switch(schedule, 0, -1, 'R', nullptr, 10);
    schedule_switch(schedule, 0, 1, 'S', "main;lock", SCHEDULE_IDLE);
    schedule_switch(schedule, 0, 1 + lock_ms, 'R', nullptr, 10);
    schedule_switch(schedule, 0, 2 + lock_ms, 'D', "main;commit", SCHEDULE_IDLE);
    schedule_switch(schedule, 0, 2 + lock_ms + disk_ms, 'R', nullptr, 10);
    schedule_switch(schedule, 0, 3 + lock_ms + disk_ms, 'S', "main;nap", SCHEDULE_IDLE);
    schedule_finish(schedule);
}

static void one_long_wait_is_a_change_and_a_few_milliseconds_are_noise(void **state) {
    write_waits("old.cgz", 20, 100);
    write_waits("new.cgz", 300, 104);
    struct csv rows = diff("--off-cpu");
    size_t lock = csv_row(&rows, "caller", "lock < main");
    assert_int_equal(csv_number(&rows, lock, "before"), 20 * NS_PER_MS);
    assert_int_equal(csv_number(&rows, lock, "after"), 300 * NS_PER_MS);
    assert_string_equal(csv_text(&rows, lock, "delta_pct"), "28.08");
    assert_int_equal(csv_number(&rows, lock, "noise"), 0);
    assert_int_equal(csv_sum(&rows, "noise", "state", "uninterruptible"), 1);
    rows = diff("--wall --sort symbol");
    assert_string_equal(csv_text(&rows, csv_row(&rows, "symbol", "lock"), "delta_pct"), "28.00");
}

static void renamed_programs_get_advice(void **state) {
    write_stacks("old.cgz", "app-1;main;work 5\n");
    write_stacks("new.cgz", "app-2;main;work 5\n");
    assert_contains(run("cganalyze diff old.cgz new.cgz").err, "--sort symbol");
    assert_lacks(run("cganalyze diff old.cgz new.cgz --sort symbol").err, "--sort symbol");
}

static void wrong_calls_say_what_to_type(void **state) {
    static const char *const calls[][2] = {
        {"old.cgz", "BEFORE AFTER"},
        {"a b c", "takes 2 traces"},
        {"a b -g", "--children"},
        {"a b --format pprof", "no pprof format"},
        {"a b --format folded --percent-limit 1", "no --percent-limit"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        struct outcome outcome = run("cganalyze diff %s", calls[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, calls[i][1]);
    }
}

static void a_real_change_is_found(void **state) {
    skip_without_perf_events();
    run_ok("cgrec -o old.cgz split 0.3 && cgrec -o new.cgz sh -c 'split 0.3; stacks plain 300'");
    struct csv rows = diff("--sort symbol --children");
    size_t heavy = csv_row(&rows, "symbol", "heavy");
    assert_near(strtod(csv_text(&rows, heavy, "delta_pct"), nullptr), -37.5, 15);
    assert_int_equal(csv_number(&rows, heavy, "noise"), 0);
    rows = diff("--sort symbol --children --comms split --percentage relative");
    assert_int_equal(csv_sum(&rows, "noise", "symbol", "heavy"), 1);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_come_largest_first_with_noise_marked),
        cmocka_unit_test(few_samples_prove_nothing_whatever_they_weigh),
        cmocka_unit_test(keys_filters_and_limits_apply_to_both_sides),
        cmocka_unit_test(folded_lines_have_both_weights),
        cmocka_unit_test(one_long_wait_is_a_change_and_a_few_milliseconds_are_noise),
        cmocka_unit_test(renamed_programs_get_advice),
        cmocka_unit_test(wrong_calls_say_what_to_type),
        cmocka_unit_test(a_real_change_is_found),
    };
    return RUN_TESTS(tests);
}
