// The cgroups, neighbours, stat and summary views on made-up schedules, where all is known exactly.
#include "tests/support/csv.h"
#include "tests/support/host.h"
#include "tests/support/schedule.h"

#define IDLE SCHEDULE_IDLE
#define CONTAINER "aaaaaaaaaaaa00112233445566778899aabbccddeeff00112233445566778899"
#define POD "11111111-2222-3333-4444-555555555555"

enum {
    WEB = 1,
    WORKER,
    DB,
    HOG,
    SHELL
};

static void name_cgroup_id(struct schedule *schedule, uint64_t id, const char *path) {
    synthetic_sideband(schedule_trace(schedule),
                       (struct sideband){PERF_RECORD_CGROUP, .cgroup = {id, path}});
}

static struct schedule *begin_shop(double length_ms) {
    struct schedule *schedule =
        schedule_create("trace.cgz", (struct schedule_host){SCHEDULE_CPUS, length_ms});
    name_cgroup_id(schedule, 11, "/shop/web");
    name_cgroup_id(schedule, 12, "/shop/db");
    name_cgroup_id(schedule, 13, "/batch");
    schedule_task(schedule, (struct schedule_task){WEB, "web", 'S', .cgroup = 11});
    schedule_task(schedule,
                  (struct schedule_task){WORKER, "worker", 'S', .pid = WEB, .cgroup = 11});
    schedule_task(schedule, (struct schedule_task){DB, "db", 'S', .cgroup = 12});
    schedule_task(schedule, (struct schedule_task){HOG, "hog", 'S', .cgroup = 13});
    schedule_task(schedule, (struct schedule_task){SHELL, "shell", 'S'});
    return schedule;
}

static void wake_and_run(struct schedule *schedule, uint32_t cpu, double ms, uint32_t tid) {
    schedule_wake(schedule, cpu, ms, nullptr, tid);
    schedule_switch(schedule, cpu, ms, 'R', nullptr, tid);
}

// CPU 0  idle 0-10, hog 10-40, worker 40-50, web 50-60, hog 60-100. web wakes at 20, worker at 35.
// CPU 1  shell 0-5, idle 5-32, db 32-70, idle. db wakes at 30.
static void write_shop() {
    struct schedule *schedule = begin_shop(100);
    wake_and_run(schedule, 1, -1, SHELL);
    schedule_switch(schedule, 1, 5, 'S', nullptr, IDLE);
    schedule_wake(schedule, 1, 30, nullptr, DB);
    schedule_switch(schedule, 1, 32, 'R', nullptr, DB);
    schedule_sample(schedule, 1, 50, "main;query");
    schedule_switch(schedule, 1, 70, 'S', nullptr, IDLE);
    wake_and_run(schedule, 0, 10, HOG);
    schedule_sample(schedule, 0, 11, "main;crunch");
    schedule_sample(schedule, 0, 12, "main;crunch");
    schedule_sample(schedule, 0, 13, "main;crunch");
    schedule_wake(schedule, 0, 20, nullptr, WEB);
    schedule_wake(schedule, 0, 35, nullptr, WORKER);
    schedule_switch(schedule, 0, 40, 'R', nullptr, WORKER);
    schedule_switch(schedule, 0, 50, 'S', nullptr, WEB);
    schedule_switch(schedule, 0, 60, 'S', nullptr, HOG);
    schedule_finish(schedule);
}

// A line for each row, with these columns. Those that end in _ns are in milliseconds.
static const char *listed(const char *call, const char *columns) {
    struct csv rows = csv_parse(run_ok("cganalyze %s --format csv", call));
    CLEANUP(buffer_deinit) struct buffer text = {};
    for (size_t row = 0; row < rows.rows; row++) {
        char *rest = arena_format(test_arena(), "%s", columns);
        for (const char *column; (column = strsep(&rest, " "));) {
            if (strstr(column, "_ns"))
                buffer_format(&text, "%g", (double)csv_number(&rows, row, column) / 1e6);
            else
                buffer_append_string(&text, csv_text(&rows, row, column));
            buffer_append_char(&text, rest ? ' ' : '\n');
        }
    }
    return arena_format(test_arena(), "%s", buffer_string(&text));
}

static void a_row_includes_its_descendants_but_never_idle(void **state) {
    write_shop();
    assert_string_equal(
        listed("cgroups", "cgroup cpu_ns self_cpu_ns runnable_ns context_switches cgroup_switches"),
        "/ 133 5 57 5 3\n"
        "/batch 70 70 20 1 1\n"
        "/shop 58 0 37 3 2\n"
        "/shop/db 38 38 2 1 1\n"
        "/shop/web 20 20 35 2 1\n"
        "[idle] 67 67 0 2 2\n");
    assert_contains(listed("cgroups", "cgroup blocked_ns"), "/shop 205\n");
    assert_contains(run_ok("cganalyze cgroups"), "1      db\n");
}

static void depth_and_filters_prune_the_tree(void **state) {
    write_shop();
    assert_string_equal(listed("cgroups --depth 0", "cgroup cpu_ns"), "/ 133\n[idle] 67\n");
    assert_string_equal(listed("cgroups --depth 1", "cgroup"), "/\n/batch\n/shop\n[idle]\n");
    assert_string_equal(listed("cgroups -G /shop", "cgroup cpu_ns"),
                        "/shop 58\n/shop/db 38\n/shop/web 20\n");
    assert_string_equal(listed("cgroups -G /shop/db,/batch --depth 0", "cgroup"),
                        "/batch\n/shop/db\n");
    assert_string_equal(listed("cgroups -t 2", "cgroup cpu_ns"), "/ 10\n/shop 10\n/shop/web 10\n");
    assert_string_equal(listed("cgroups -C 1 --time 0.06,0.08 --depth 0", "cgroup cpu_ns"),
                        "/ 10\n[idle] 10\n");
}

static void intervals_split_each_turn_and_wait(void **state) {
    write_shop();
    assert_string_equal(listed("cgroups -I 45 --depth 0", "time cgroup cpu_ns runnable_ns"),
                        "0.000000 / 53 37\n0.000000 [idle] 37 0\n"
                        "0.045000 / 70 20\n0.045000 [idle] 20 0\n"
                        "0.090000 / 10 0\n0.090000 [idle] 10 0\n");
    assert_string_equal(listed("neighbours -I 30 -G /shop/web", "time culprit wait_ns"),
                        "0.000000 /batch 10\n0.030000 /batch 15\n0.030000 [self] 10\n");
}

static void a_wait_is_divided_among_those_who_held_its_cpu(void **state) {
    write_shop();
    assert_string_equal(listed("neighbours", "victim culprit wait_ns"), "/shop/web /batch 25\n"
                                                                        "/shop/web [self] 10\n"
                                                                        "/batch /shop/web 20\n"
                                                                        "/shop/db [idle] 2\n");
    assert_string_equal(listed("neighbours -G /batch -s tid,comm", "culprit tid comm wait_ns"),
                        "/shop/web 1 web 10\n/shop/web 2 worker 10\n");
    assert_string_equal(listed("neighbours -G /batch --depth 1", "culprit"), "/shop\n");
    assert_string_equal(listed("neighbours -t 1 --top 1", "culprit wait_ns"),
                        "/batch 20\n[others] 10\n");
}

static void a_thread_that_is_pulled_away_waited_for_the_cpu_it_left(void **state) {
    struct schedule *schedule = begin_shop(100);
    wake_and_run(schedule, 0, 0, WEB);
    wake_and_run(schedule, 1, 0, DB);
    wake_and_run(schedule, 0, 10, HOG);
    schedule_switch(schedule, 1, 30, 'S', nullptr, WEB);
    schedule_finish(schedule);
    assert_string_equal(listed("neighbours", "victim culprit wait_ns"), "/shop/web /batch 20\n");
    assert_contains(listed("stat", "event count"), "cpu-migrations 1\n");
}

static void a_wait_that_outlasts_many_switches_is_still_exact(void **state) {
    struct schedule *schedule = begin_shop(1001);
    // The more CPUs there are, the less is remembered of each.
    synthetic_property(schedule_trace(schedule), "cpus", "0-255");
    wake_and_run(schedule, 0, 0, WEB);
    schedule_wake(schedule, 0, 1, nullptr, DB);
    wake_and_run(schedule, 0, 1, HOG);
    for (int step = 0; step < 50000; step++) {
        schedule_switch(schedule, 0, 1.015 + step * 0.02, 'R', "main", DB);
        schedule_switch(schedule, 0, 1.02 + step * 0.02, 'R', "main", HOG);
    }
    schedule_finish(schedule);
    assert_string_equal(listed("neighbours", "victim culprit wait_ns"), "/shop/web /batch 750\n"
                                                                        "/shop/web /shop/db 250\n"
                                                                        "/shop/db /batch 750\n"
                                                                        "/batch /shop/db 250\n");
}

static void what_lost_records_hide_is_charged_to_nobody(void **state) {
    struct schedule *schedule = begin_shop(100);
    wake_and_run(schedule, 0, 0, WEB);
    wake_and_run(schedule, 0, 10, HOG);
    schedule_loss(schedule, 0, 60);
    schedule_switch(schedule, 0, 60, 'S', nullptr, WEB);
    wake_and_run(schedule, 1, 0, SHELL);
    schedule_finish(schedule);
    assert_string_equal(listed("cgroups --depth 0", "cgroup cpu_ns runnable_ns"),
                        "/ 150 0\n[idle] 0 0\n[unknown] 50 0\n");
    assert_lacks(listed("neighbours", "culprit"), "/batch");
}

static void a_path_that_is_made_again_is_one_row_at_any_depth(void **state) {
    struct schedule *schedule = begin_shop(100);
    const char *deep = "/1/2/3/4/5/6/7/8/9/10/11/12";
    for (uint32_t i = 0; i < 3; i++) {
        if (i < 2)
            name_cgroup_id(schedule, 20 + i, deep);
        schedule_task(schedule, (struct schedule_task){20 + i, "job", 'S', .cgroup = 20 + i});
        wake_and_run(schedule, 0, 10 + 20 * i, 20 + i);
        schedule_switch(schedule, 0, 20 + 20 * i, 'S', nullptr, IDLE);
    }
    schedule_finish(schedule);
    const char *rows = listed("cgroups", "cgroup cpu_ns");
    assert_contains(rows, "/ 30\n/1 20\n/1/2 20\n");
    assert_contains(rows, "/11/12 20\n[cgroup 22] 10\n[idle]");
}

static void containers_and_pods_go_by_their_names(void **state) {
    struct schedule *schedule = begin_shop(100);
    name_cgroup_id(schedule, 20, "/kubepods/pod" POD);
    name_cgroup_id(schedule, 11, "/kubepods/pod" POD "/crio-" CONTAINER);
    synthetic_fact(
        schedule_trace(schedule),
        (struct fact){FACT_CONTAINER, .container = {POD, "prod", "shop", "web", CONTAINER}});
    wake_and_run(schedule, 0, 0, WEB);
    wake_and_run(schedule, 0, 10, HOG);
    schedule_finish(schedule);
    const char *tree = run_ok("cganalyze cgroups");
    assert_contains(tree, "pod" POD " (prod/shop)\n");
    assert_contains(tree, " crio-aaaaaaaaaaaa (prod/shop/web)\n");
    assert_contains(run_ok("cganalyze neighbours"), "prod/shop/web  /batch");
    assert_string_equal(listed("neighbours -s pod -G prod/shop/web", "victim culprit wait_ns"),
                        "prod/shop /batch 90\n");
    assert_contains(listed("cgroups -s container", "container cpu_ns"),
                    "/batch 90\nprod/shop/web 10\n");
    assert_contains(listed("threads -s pod", "pod comm"),
                    "[none] shell\nprod/shop web\nprod/shop worker\n");
    assert_contains(listed("waits -t 1", "container"), "prod/shop/web\n");
    assert_contains(listed("stat -s pod", "pod event count"), "prod/shop task-clock 10000000\n");
}

static void an_empty_hierarchy_is_called_one(void **state) {
    struct schedule *schedule =
        schedule_create("trace.cgz", (struct schedule_host){SCHEDULE_CPUS, 100});
    synthetic_property(schedule_trace(schedule), "cgroup_hierarchy", "v1");
    schedule_task(schedule, (struct schedule_task){WEB, "web", 'S'});
    wake_and_run(schedule, 0, 10, WEB);
    schedule_finish(schedule);
    const char *const calls[] = {"cgroups", "neighbours", "-s cgroup", "stat -s pod"};
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
        assert_contains(run("cganalyze %s", calls[i]).err, "hierarchy is empty");
    assert_contains(run("cganalyze cgroups").err, "v1 mount");
    assert_contains(run("cganalyze cgroups").out, "hierarchy is empty");
    write_shop();
    assert_string_equal(run("cganalyze cgroups").err, "");
}

static void wrong_calls_get_one_line(void **state) {
    schedule_finish(schedule_create("trace.cgz", (struct schedule_host){SCHEDULE_TASKS, 100}));
    assert_lacks(run_ok("cganalyze stat"), "cgroup-switches");
    struct outcome outcome = run("cganalyze neighbours");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "record with -a or -C");
    const char *const calls[] = {"cgroups -s comm", "neighbours -s symbol", "stat -s tid",
                                 "cgroups --depth -1", "summary --off-cpu"};
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        outcome = run("cganalyze %s", calls[i]);
        assert_int_equal(outcome.status, 2);
        assert_string_equal(strchr(outcome.err, '\n'), "\n");
    }
}

static void stat_counts_by_cpu_interval_and_task(void **state) {
    write_shop();
    assert_string_equal(listed("stat", "event count per_second"),
                        "task-clock 133000000 1330000000.000\ncontext-switches 7 70.000\n"
                        "cgroup-switches 5 50.000\ncpu-migrations 0 0.000\n");
    assert_contains(run_ok("cganalyze stat"), "1.330 CPUs utilized");
    assert_contains(listed("stat --per-cpu", "cpu event count"),
                    "1 task-clock 43000000\n1 context-switches 3\n");
    assert_contains(listed("stat -I 55", "time event count elapsed_ns"),
                    "0.055000 context-switches 2 45\n");
    assert_contains(listed("stat -G /shop", "event count"),
                    "context-switches 3\ncgroup-switches 2\n");
}

static void the_summary_leads_on(void **state) {
    write_shop();
    const char *rows = listed("summary -I 10", "section name measure value");
    assert_contains(rows, "load  busy_pct 66.50\ncgroup /batch cpu_ns 70000000\n");
    assert_contains(rows, "function crunch self_pct 75.00\n");
    assert_contains(rows, "worst /shop/web from_ns 40000000\n");
    assert_contains(rows, "quality  lost 0\n");
    assert_contains(run_ok("cganalyze"), "cganalyze summary");
    const char *text = run_ok("mv trace.cgz \"it's; here\"; cganalyze summary it*here");
    assert_in_range(strlen(run_ok("cganalyze summary it*here | tr -dc '\\n'")), 15, 30);
    assert_contains(text, "66.5% busy");
    assert_contains(run_ok("cganalyze summary it*here | sed '1,/^Next:/d' | bash -e"), "/shop/web");
}

static void a_large_host_adds_up_for_any_number_of_workers(void **state) {
    struct host_shape shape = {8, 400, 100, {2, 50, 20}, 3000, 1000};
    struct host_truth truth = write_host("trace.cgz", &shape);
    struct csv rows = csv_parse(run_ok("cganalyze cgroups --format csv -I 7"));
    assert_int_equal(csv_sum(&rows, "self_cpu_ns", nullptr, nullptr), 8 * truth.duration_ns);
    assert_int_equal(csv_sum(&rows, "cpu_ns", "cgroup", "/"), truth.running_ns);
    assert_int_equal(csv_sum(&rows, "page-faults", "cgroup", "/kubepods"), truth.faults);
    struct csv blame = csv_parse(run_ok("cganalyze neighbours --format csv -s pid,cpu"));
    assert_int_equal(csv_sum(&blame, "wait_ns", nullptr, nullptr),
                     csv_sum(&rows, "runnable_ns", "cgroup", "/") +
                         csv_sum(&rows, "throttled_ns", "cgroup", "/"));
    const char *const calls[] = {"cgroups", "neighbours -s comm", "stat -s pod,cpu", "summary"};
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
        assert_string_equal(run_ok("cganalyze %s -j 1", calls[i]),
                            run_ok("cganalyze %s -j 5", calls[i]));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_includes_its_descendants_but_never_idle),
        cmocka_unit_test(depth_and_filters_prune_the_tree),
        cmocka_unit_test(intervals_split_each_turn_and_wait),
        cmocka_unit_test(a_wait_is_divided_among_those_who_held_its_cpu),
        cmocka_unit_test(a_thread_that_is_pulled_away_waited_for_the_cpu_it_left),
        cmocka_unit_test(a_wait_that_outlasts_many_switches_is_still_exact),
        cmocka_unit_test(what_lost_records_hide_is_charged_to_nobody),
        cmocka_unit_test(a_path_that_is_made_again_is_one_row_at_any_depth),
        cmocka_unit_test(containers_and_pods_go_by_their_names),
        cmocka_unit_test(an_empty_hierarchy_is_called_one),
        cmocka_unit_test(wrong_calls_get_one_line),
        cmocka_unit_test(stat_counts_by_cpu_interval_and_task),
        cmocka_unit_test(the_summary_leads_on),
        cmocka_unit_test(a_large_host_adds_up_for_any_number_of_workers),
    };
    return RUN_TESTS(tests);
}
