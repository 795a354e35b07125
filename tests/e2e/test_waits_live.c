// Real waits, against what the threads measured themselves and what the kernel accounted.
#include <string.h>

#include "tests/support/live_waits.h"

static struct csv record(const char *options, const char *play) {
    skip_without_wakeups();
    return csv_parse(run_ok("cgrec -q %s waiter %s", options, play));
}

static uint64_t own_figure(const struct csv *account, const char *comm, const char *column) {
    return csv_number(account, csv_row(account, "comm", comm), column);
}

static void assert_waited_as_measured(const char *trace, const struct csv *account,
                                      const char *comm, const char *frame) {
    uint64_t waited = own_figure(account, comm, "waited_ns");
    const char *folded = run_ok("cganalyze %s --off-cpu --format folded --comms %s", trace, comm);
    assert_close(folded_weight(folded, frame), waited, 0);
}

static void sleeps(void **state) {
    uint64_t stolen = stolen_ns();
    struct csv account = record("", "sleep");
    assert_waited_as_measured("trace.cgz", &account, "sleeper", "nanosleep");
    stolen = stolen_since(stolen);
    assert_agrees_with_schedstat("trace.cgz", &account, "sleeper", stolen);
    struct csv times = times_until_report("trace.cgz", &account, "sleeper");
    assert_close(csv_number(&times, 0, "blocked_ns"), 300 * NS_PER_MS, stolen);
    struct csv rows = csv_parse(run_ok("cganalyze --off-cpu --comms sleeper --state blocked "
                                       "-s syscall,waker,symbol --format csv"));
    assert_string_equal(csv_text(&rows, 0, "syscall"), "clock_nanosleep");
    assert_string_equal(csv_text(&rows, 0, "waker"), "[interrupt]");
    assert_lacks(csv_text(&rows, 0, "symbol"), "schedule");
}

static void wall_time_has_both_the_work_and_the_sleep(void **state) {
    record("", "sleep");
    const char *folded = run_ok("cganalyze --wall --format folded -s state --comms sleeper");
    struct csv threads = csv_parse(run_ok("cganalyze threads --format csv"));
    uint64_t running = csv_sum(&threads, "running_ns", "comm", "sleeper");
    assert_true(folded_weight(folded, "nanosleep") > 295 * NS_PER_MS);
    folded = run_ok("cganalyze --wall --format folded --state running");
    assert_int_equal(folded_weight(folded, ""), csv_sum(&threads, "running_ns", nullptr, nullptr));
    assert_true(folded_weight(folded, ";sleeper;") > running * 8 / 10);
}

static void pipe_waits_and_who_ended_the_longest(void **state) {
    struct csv account = record("", "pipe");
    assert_waited_as_measured("trace.cgz", &account, "reader", "pipe_read");
    struct csv waits = csv_parse(run_ok("cganalyze waits --comms reader --format csv"));
    uint64_t longest = own_figure(&account, "reader", "longest_ns");
    assert_close(csv_number(&waits, 0, "wait_ns"), longest, 0);
    assert_near(csv_number(&waits, 0, "start_ns"),
                own_figure(&account, "reader", "longest_start_ns"), 4 * NS_PER_MS);
    assert_int_equal(csv_number(&waits, 0, "waker_tid"), own_figure(&account, "writer", "tid"));
    assert_contains(csv_text(&waits, 0, "waker_stack"), "pipe_write");
    assert_contains(csv_text(&waits, 0, "waker_stack"), ";writer;");
}

static void lock_waits_have_their_caller_with_a_small_stack_copy(void **state) {
    struct csv account = record("--call-graph dwarf,1024", "lock");
    assert_waited_as_measured("trace.cgz", &account, "contender", ";acquire;");
    struct csv rows = csv_parse(run_ok("cganalyze --off-cpu --comms contender --state blocked "
                                       "-s syscall,caller,waker --format csv"));
    assert_string_equal(csv_text(&rows, 0, "syscall"), "futex");
    assert_string_equal(csv_text(&rows, 0, "caller"), "acquire < contender < perform");
    assert_contains(csv_text(&rows, 0, "waker"), "holder (");
}

static void preemption_on_one_cpu(void **state) {
    static const char *const modes[] = {"", "--switches times"};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        uint64_t stolen = stolen_ns();
        struct csv account = record(modes[i], "compete");
        stolen = stolen_since(stolen);
        assert_true(own_figure(&account, "left", "queued_ns") > 200 * NS_PER_MS);
        assert_agrees_with_schedstat("trace.cgz", &account, "left", stolen);
        assert_agrees_with_schedstat("trace.cgz", &account, "right", stolen);
        struct csv times = times_until_report("trace.cgz", &account, "left");
        assert_near(csv_number(&times, 0, "involuntary_switches"),
                    own_figure(&account, "left", "involuntary"), 1);
        assert_near(csv_number(&times, 0, "voluntary_switches"),
                    own_figure(&account, "left", "voluntary"), 1);
    }
}

// Each turn is a few microseconds, so it matters who gets the time of the switch itself.
static void running_time_holds_at_a_high_rate_of_switches(void **state) {
    uint64_t stolen = stolen_ns();
    struct csv account = record("", "chatter");
    struct csv times = times_until_report("trace.cgz", &account, "ping");
    uint64_t running = own_figure(&account, "ping", "running_ns");
    if (!running)
        skip_because("the kernel keeps no schedstat");
    // Some kernels keep interrupts out of a thread's time, and the two threads' shares may shift.
    assert_close(csv_number(&times, 0, "running_ns"), running,
                 running / 16 + stolen_since(stolen) + csv_number(&times, 0, "unknown_ns"));
}

static void a_waker_outside_the_target_or_the_namespace(void **state) {
    skip_without_wakeups();
    skip_without_root();
    static const char writer[] =
        "{ until [ -s ready ]; do sleep 0.02; done; sleep 0.2; echo $BASHPID >waker; echo; }";
    run_ok("rm -f ready; %s | cgrec -q waiter input >ready", writer);
    struct csv waits = csv_parse(run_ok("cganalyze waits --comms listener --format csv"));
    assert_string_equal(csv_text(&waits, 0, "waker"), run_ok("printf 'bash (%%d)' $(<waker)"));
    run_ok("rm -f ready; %s | unshare -pf --mount-proc cgrec -q waiter input >ready", writer);
    waits = csv_parse(run_ok("cganalyze waits --comms listener --format csv"));
    assert_string_equal(csv_text(&waits, 0, "waker"), "bash [outside]");
}

static void an_ordinary_user_gets_durations_and_one_line_why(void **state) {
    skip_without_root();
    skip_unless("an ordinary user may record more, or nothing",
                "test $(</proc/sys/kernel/perf_event_paranoid) = 2");
    // That user may not be allowed into the build folder.
    struct csv account = csv_parse(
        run_ok("chmod 755 . && mkdir -m 777 open && cp $(which cgrec waiter) open && cd open && "
               "setpriv --reuid 65534 --regid 65534 --clear-groups ./cgrec -q ./waiter pipe"));
    assert_waited_as_measured("open/trace.cgz", &account, "reader", "[no stack]");
    struct outcome outcome = run("cganalyze open/trace.cgz --off-cpu");
    assert_contains(outcome.err, "no stacks for them");
    assert_int_equal(strchr(outcome.err, '\n')[1], 0);
}

static void perf_data_gives_the_same_views(void **state) {
    skip_without_perf();
    skip_without_root();
    struct csv account = csv_parse(run_ok("perf record -q -k mono -g --switch-events -e "
                                          "context-switches -c 1 waiter pipe"));
    assert_waited_as_measured("perf.data", &account, "reader", "pipe_read");
    struct csv waits = csv_parse(run_ok("cganalyze waits perf.data --comms reader --format csv"));
    uint64_t longest = own_figure(&account, "reader", "longest_ns");
    assert_close(csv_number(&waits, 0, "wait_ns"), longest, 0);
    struct csv threads = csv_parse(run_ok("cganalyze threads perf.data --format csv"));
    assert_near(csv_sum(&threads, "voluntary_switches", "comm", "reader"),
                own_figure(&account, "reader", "voluntary"), 2);
}

static void perf_in_a_namespace_takes_no_outsider_for_the_idle_task(void **state) {
    skip_without_perf();
    skip_without_root();
    uint64_t stolen = stolen_ns();
    struct csv account = csv_parse(run_ok(
        "taskset -c 0 timeout 20 sha256sum /dev/zero & hog=$!; trap 'kill $hog' EXIT; unshare "
        "-pf --mount-proc sh -c 'perf record -q -k mono -a --switch-events -e cpu-clock "
        "taskset -c 0 waiter compete; true'"));
    assert_agrees_with_schedstat("perf.data", &account, "left", stolen_since(stolen));
    struct csv threads = csv_parse(run_ok("cganalyze threads perf.data --format csv"));
    assert_int_equal(csv_sum(&threads, "throttled_ns", nullptr, nullptr), 0);
    assert_int_equal(csv_sum(&threads, "blocked_ns", "comm", "sh"),
                     life_ns(&threads, csv_row(&threads, "comm", "sh")));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeps),
        cmocka_unit_test(wall_time_has_both_the_work_and_the_sleep),
        cmocka_unit_test(pipe_waits_and_who_ended_the_longest),
        cmocka_unit_test(lock_waits_have_their_caller_with_a_small_stack_copy),
        cmocka_unit_test(preemption_on_one_cpu),
        cmocka_unit_test(running_time_holds_at_a_high_rate_of_switches),
        cmocka_unit_test(a_waker_outside_the_target_or_the_namespace),
        cmocka_unit_test(an_ordinary_user_gets_durations_and_one_line_why),
        cmocka_unit_test(perf_data_gives_the_same_views),
        cmocka_unit_test(perf_in_a_namespace_takes_no_outsider_for_the_idle_task),
    };
    return RUN_TESTS(tests);
}
