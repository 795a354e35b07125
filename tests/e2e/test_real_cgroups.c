// The cgroups, neighbours and stat views on the running kernel, against cpu.stat and perf stat.
#include <unistd.h>

#include "tests/support/cgroups.h"
#include "tests/support/csv.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcde"
#define UID "11111111-2222-3333-4444-555555555555"
#define SLICE "kubepods-pod11111111_2222_3333_4444_555555555555.slice"

static struct csv view(const char *call) {
    return csv_parse(run_ok("cganalyze %s --format csv", call));
}

static double figure(const struct csv *cgroups, const char *name, const char *column) {
    const char *path = *name ? scratch_cgroup_path(name) : scratch_cgroup();
    return (double)csv_number(cgroups, csv_row(cgroups, "cgroup", path), column);
}

static double next_number(char **text) {
    char *start = *text;
    double number = strtod(start, text);
    assert_true(*text > start);
    return number;
}

// The kernel counts it in whole ticks.
static double next_stolen_ns(char **text) {
    return (next_number(text) + 1) * 1e9 / (double)sysconf(_SC_CLK_TCK);
}

static void check(const char *what, double ours, double theirs, double share, double slack) {
    print_message("%s: %.0f against %.0f, %+.2f%%\n", what, ours, theirs,
                  100 * (ours / theirs - 1));
    assert_true(theirs > 0);
    assert_near(ours, theirs, share * theirs + slack);
}

static void cpu_time_agrees_with_cpu_stat_and_adds_up(void **state) {
    static const char *const modes[] = {"stacks", "times"};
    for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
        char *out = run_in_cgroups(
            "make_cgroups a/x a/y b; before=$(stolen_ticks)\n"
            "record --switches %s 'inside a/x tenant 1 5 5 & inside a/y tenant 1 1 3 2 &"
            "                      inside b tenant 1 20 20; wait'\n"
            "echo $(($(stolen_ticks) - before)); for name in a/x a/y a b .; do usage_ns $name; "
            "done",
            modes[mode]);
        double stolen_ns = next_stolen_ns(&out);
        struct csv rows = view("cgroups");
        static const char *const names[] = {"a/x", "a/y", "a", "b", ""};
        for (size_t i = 0; i < ARRAY_SIZE(names); i++)
            check(names[i], figure(&rows, names[i], "cpu_ns"), next_number(&out), 0.02, stolen_ns);
        assert_near(figure(&rows, "a", "self_cpu_ns"), 0, 0);

        struct csv info = view("info");
        uint64_t duration = csv_number(&info, csv_row(&info, "key", "duration_ns"), "value");
        uint64_t all = duration * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
        assert_int_equal(csv_sum(&rows, "self_cpu_ns", nullptr, nullptr), all);
        assert_near(csv_sum(&rows, "cpu_ns", "cgroup", "[unknown]"), 0, 0.05 * (double)all);
    }
}

struct wait_causes {
    double all_ns, throttled_ns, hog_ns, kernels_throttled_ns;
};

static struct wait_causes play(const char *options, int quota_us, bool hog, const char *load) {
    // The rest at the end lets the kernel count the last stall.
    char *out = run_in_cgroups("make_cgroups victim hog; %s limit victim %d\n"
                               "record %s '%s inside hog taskset -c $PIN tenant 1.2 &\n"
                               "    inside victim taskset -c $PIN tenant %s; wait; sleep 0.1'\n"
                               "throttled_ns victim",
                               quota_us ? "" : ":", quota_us, options, hog ? "" : ":", load);
    struct csv rows = view(arena_format(test_arena(), "neighbours -G %s/victim", scratch_cgroup()));
    struct wait_causes causes = {
        (double)csv_sum(&rows, "wait_ns", nullptr, nullptr),
        (double)csv_sum(&rows, "wait_ns", "culprit", "[throttled]"),
        (double)csv_sum(&rows, "wait_ns", "culprit", scratch_cgroup_path("hog")),
        next_number(&out)};
    struct csv cgroups = view("cgroups");
    assert_near(figure(&cgroups, "victim", "throttled_ns"), causes.throttled_ns, 0);
    assert_near(figure(&cgroups, "victim", "runnable_ns"), causes.all_ns - causes.throttled_ns, 0);
    return causes;
}

static void a_victim_beside_a_hog_names_the_hog(void **state) {
    struct wait_causes causes = play("", 0, true, "1");
    print_message("the hog has %.1f%%\n", 100 * causes.hog_ns / causes.all_ns);
    assert_true(causes.hog_ns > causes.all_ns / 2);
    assert_near(causes.throttled_ns, 0, 0);
    struct csv rows =
        view(arena_format(test_arena(), "neighbours -G %s/victim -s comm", scratch_cgroup()));
    assert_string_equal(csv_text(&rows, 0, "comm"), "tenant");
}

static void a_victim_under_a_quota_names_the_quota(void **state) {
    struct wait_causes causes = play("", 20000, false, "1");
    check("throttled", causes.throttled_ns, causes.kernels_throttled_ns, 0.05, 0);
    assert_true(causes.throttled_ns > causes.all_ns / 2);
}

static void throttling_beside_a_hog_is_not_blamed_on_it(void **state) {
    struct wait_causes causes = play("", 20000, true, "1");
    check("throttled", causes.throttled_ns, causes.kernels_throttled_ns, 0.05, 0);
    assert_true(causes.hog_ns <= causes.all_ns - 0.95 * causes.kernels_throttled_ns);
}

// Until it has seen one release, such a trace leaves the cause open.
static void nor_is_it_without_stacks(void **state) {
    struct wait_causes causes = play("--switches times", 20000, true, "1");
    check("throttled", causes.throttled_ns, causes.kernels_throttled_ns, 0.05, 100e6);
    assert_true(causes.hog_ns <= causes.all_ns - 0.9 * causes.kernels_throttled_ns);
}

static void bursts_are_throttled_at_low_average_use(void **state) {
    struct wait_causes causes = play("", 20000, false, "1.2 60 400");
    check("throttled", causes.throttled_ns, causes.kernels_throttled_ns, 0.05, 0);
}

static void nested_quotas_add_up_as_the_kernel_has_it(void **state) {
    skip_unless("needs cpu.stat.local, of Linux 6.6",
                "find /sys/fs/cgroup -maxdepth 2 -name cpu.stat.local | grep .");
    char *out = run_in_cgroups(
        "make_cgroups pod/a pod/b hog; limit pod 30000; limit pod/a 10000\n"
        "record 'inside hog taskset -c $PIN tenant 2.2 & inside pod/a taskset -c $PIN tenant 2 &\n"
        "    inside pod/b taskset -c $PIN tenant 2; wait; sleep 0.1'\n"
        "throttled_ns pod/a .local; throttled_ns pod/b .local");
    struct csv rows = view("cgroups");
    check("under both", figure(&rows, "pod/a", "throttled_ns"), next_number(&out), 0.15, 0);
    check("under one", figure(&rows, "pod/b", "throttled_ns"), next_number(&out), 0.15, 0);
}

// perf.data has the switches, but not the kernel's cgroup-switches event.
static void switches_and_faults_agree_with_perf_stat(void **state) {
    skip_without_perf();
    skip_unless("perf cannot count cgroup switches", "perf stat -e cgroup-switches true");
    char *out = run_in_cgroups(
        "make_cgroups a b\n"
        "echo 'inside a taskset -c $PIN tenant 0.7 0.02 0.2 4 & inside b tenant 0.7 0.02 0.2 &\n"
        "    inside a bash -c \"for i in {1..20}; do faults; done\"; wait' >load.sh\n"
        "record 'perf record -q -a -m 8M --all-cgroups --switch-events -e context-switches -c 1 --"
        "    perf stat -a -x, -o counts -e context-switches,cgroup-switches,page-faults"
        "    --for-each-cgroup ${CG#/}/a -- bash load.sh'\n"
        "grep -o '^[0-9]*' counts");
    struct csv rows = view("cgroups"), derived = view("cgroups perf.data");
    struct csv counts = view(arena_format(test_arena(), "stat -G %s/a", scratch_cgroup()));
    static const char *const names[][2] = {{"context_switches", "context-switches"},
                                           {"cgroup_switches", "cgroup-switches"},
                                           {"page-faults", "page-faults"}};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        double ours = figure(&rows, "a", names[i][0]);
        // A turn in which a task moves into the cgroup is charged to it whole, with its faults.
        check(names[i][0], ours, next_number(&out), i < 2 ? 0.01 : 0.1, 0);
        assert_near(csv_sum(&counts, "count", "event", names[i][1]), ours, 0);
        if (i < 2)
            check("derived", figure(&derived, "a", names[i][0]), ours, 0.01, 0);
    }
}

static void the_last_turn_of_each_process_is_counted(void **state) {
    run_in_cgroups("make_cgroups a\n"
                   "inside a cgrec -q -- bash -c 'for i in {1..20}; do faults; done'");
    struct csv rows = view("cgroups"), whole = view("stat"), split = view("stat -I 5");
    uint64_t faults = csv_sum(&whole, "count", "event", "page-faults");
    assert_true(faults > 20000);
    check("by cgroup", figure(&rows, "a", "page-faults"), (double)faults, 0.01, 0);
    check("by interval", (double)csv_sum(&split, "count", "event", "page-faults"), (double)faults,
          0.01, 0);
}

static void cgroups_may_come_and_go_and_tasks_move(void **state) {
    char *out = run_in_cgroups(
        "make_cgroups from to; before=$(stolen_ticks)\n"
        "record 'for i in 1 2; do\n"
        "        make_cgroups brief; inside brief split 0.15; usage_ns brief; remove_cgroup brief\n"
        "    done\n"
        "    inside from tenant 60 & task=$(first_task from)\n"
        "    sleep 0.4; move $task to; sleep 0.4; kill $task; wait'\n"
        "usage_ns from; usage_ns to; echo $(($(stolen_ticks) - before))");
    double brief = next_number(&out) + next_number(&out);
    double from = next_number(&out), to = next_number(&out);
    double slack_ns = next_stolen_ns(&out) + 5e6;
    struct csv rows = view("cgroups");
    check("brief", figure(&rows, "brief", "cpu_ns"), brief, 0.02, slack_ns);
    check("from", figure(&rows, "from", "cpu_ns"), from, 0.02, slack_ns);
    check("to", figure(&rows, "to", "cpu_ns"), to, 0.02, slack_ns);
}

static void a_recorded_cgroup_has_a_task_only_while_it_is_there(void **state) {
    char *out = run_in_cgroups(
        "make_cgroups a away; before=$(stolen_ticks)\n"
        "cgrec -q -G $CG/a -- bash -c 'inside away tenant 60 & task=$(first_task away)\n"
        "    sleep 0.3; move $task a; sleep 0.3; move $task away; sleep 0.3; kill $task; wait'\n"
        "usage_ns a; echo $(($(stolen_ticks) - before))");
    double usage = next_number(&out), slack_ns = next_stolen_ns(&out) + 5e6;
    struct csv rows = view("cgroups");
    check("a", figure(&rows, "a", "cpu_ns"), usage, 0.02, slack_ns);
}

static void tasks_outside_the_pid_namespace_are_not_idle(void **state) {
    run_in_cgroups("make_cgroups in out\n"
                   "taskset -c $PIN tenant 60 & plain=$!\n"
                   "(move $BASHPID out; exec taskset -c $PIN tenant 60 5 10) & placed=$!\n"
                   "unshare -pf --mount-proc cgrec -q -C $PIN -- bash -c 'inside in taskset -c "
                   "$PIN tenant 0.6 7 4'\n" // Another rhythm, or the two could miss each other.
                   "kill $plain $placed; wait");
    struct csv rows = view("cgroups");
    double all = (double)csv_sum(&rows, "self_cpu_ns", nullptr, nullptr);
    assert_near(csv_sum(&rows, "cpu_ns", "cgroup", "[idle]"), 0, 0.02 * all);
    assert_true(figure(&rows, "in", "cpu_ns") > 0.1 * all);
    assert_true(figure(&rows, "out", "cpu_ns") > 0.1 * all);
    struct csv blame = view(arena_format(test_arena(), "neighbours -G %s/in", scratch_cgroup()));
    assert_true(csv_sum(&blame, "wait_ns", "culprit", scratch_cgroup_path("out")) > 0);
}

static void a_cgroup_namespace_does_not_mix_up_cgroups(void **state) {
    char *out = run_in_cgroups(
        "[ $TREE = $V2 ] || exit 0\n"
        "make_cgroups box/main box/work other; before=$(stolen_ticks)\n"
        "inside other tenant 1 5 5 &\n"
        "(echo $BASHPID >$V2$CG/box/cgroup.procs; exec unshare -Cm bash -ec '\n"
        "    umount $V2; mount -t cgroup2 none $V2; echo $$ >$V2/main/cgroup.procs\n"
        "    cgrec -q -a -- bash -c \"echo \\$\\$ >$V2/work/cgroup.procs; exec split 0.3\"')\n"
        "wait; usage_ns box/work; echo $(($(stolen_ticks) - before))");
    if (!*out)
        skip_because("perf_event is in a v1 hierarchy");
    double work = next_number(&out);
    double stolen_ns = next_stolen_ns(&out);
    struct csv rows = view("cgroups");
    // Any cgroup that the host makes meanwhile reveals the true paths.
    const char *root =
        csv_sum(&rows, "cpu_ns", "cgroup", "/work") ? "" : scratch_cgroup_path("box");
    double box = (double)csv_sum(&rows, "cpu_ns", "cgroup", *root ? root : "/");
    double ours =
        (double)csv_sum(&rows, "cpu_ns", "cgroup", arena_format(test_arena(), "%s/work", root));
    check("work", ours, work, 0.02, stolen_ns + 5e6);
    // What lies outside the namespace is no part of its root.
    assert_near(box - ours,
                csv_sum(&rows, "cpu_ns", "cgroup", arena_format(test_arena(), "%s/main", root)), 0);
}

static void kubernetes_shapes_group_by_pod(void **state) {
    run_in_cgroups("shapes='pod" UID "/" ID "0 " SLICE "/crio-" ID "1.scope " SLICE "/docker-" ID
                   "2.scope " SLICE ":cri-containerd:" ID "3'\n"
                   "make_cgroups $shapes; export shapes\n"
                   "record 'for shape in $shapes; do inside $shape split 0.05; done'");
    struct csv rows = view("cgroups"), pods = view("cgroups --sort pod");
    assert_true(figure(&rows, SLICE ":cri-containerd:" ID "3", "cpu_ns") > 45e6);
    assert_near(csv_sum(&pods, "cpu_ns", "pod", UID), figure(&rows, "", "cpu_ns"), 0);
    assert_true(figure(&rows, "", "cpu_ns") > 4 * 45e6);
}

static void thousands_of_cgroups_cost_no_descriptors(void **state) {
    char *out = run_in_cgroups(
        "count='sleep 0.3; for i in {1..9}; do ls /proc/$PPID/fd | wc -l; sleep 0.02; done"
        "    | sort -n | head -1'\n"
        "record \"$count\"; make_cgroups {1..2000}\n"
        "record \"inside 2000 split 0.05; $count\"");
    double few = next_number(&out), many = next_number(&out);
    print_message("descriptors: %.0f and %.0f\n", few, many);
    assert_true(many <= few);
    struct csv rows = view("cgroups");
    assert_true(figure(&rows, "2000", "cpu_ns") > 45e6);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_time_agrees_with_cpu_stat_and_adds_up),
        cmocka_unit_test(a_victim_beside_a_hog_names_the_hog),
        cmocka_unit_test(a_victim_under_a_quota_names_the_quota),
        cmocka_unit_test(throttling_beside_a_hog_is_not_blamed_on_it),
        cmocka_unit_test(nor_is_it_without_stacks),
        cmocka_unit_test(bursts_are_throttled_at_low_average_use),
        cmocka_unit_test(nested_quotas_add_up_as_the_kernel_has_it),
        cmocka_unit_test(switches_and_faults_agree_with_perf_stat),
        cmocka_unit_test(the_last_turn_of_each_process_is_counted),
        cmocka_unit_test(cgroups_may_come_and_go_and_tasks_move),
        cmocka_unit_test(a_recorded_cgroup_has_a_task_only_while_it_is_there),
        cmocka_unit_test(tasks_outside_the_pid_namespace_are_not_idle),
        cmocka_unit_test(a_cgroup_namespace_does_not_mix_up_cgroups),
        cmocka_unit_test(kubernetes_shapes_group_by_pod),
        cmocka_unit_test(thousands_of_cgroups_cost_no_descriptors),
    };
    return RUN_TESTS(tests);
}
