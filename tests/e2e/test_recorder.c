// cgrec's targets, options and exit statuses, on the real kernel.
#include <string.h>

#include "tests/support/recordings.h"

#define COUNT_FAULTS "cgrec -e page-faults -c 1 -m 16M "

// By thread, in the function where each call makes ten.
static struct csv touched_pages() {
    return csv_parse(run_ok("cganalyze --symbols touch_pages --sort tid --format csv"));
}

static void expect_ten_faults_each(size_t threads) {
    struct csv rows = touched_pages();
    assert_int_equal(rows.rows, threads);
    assert_int_equal(csv_sum(&rows, "self", nullptr, nullptr), 10 * threads);
}

static void the_exit_status_is_the_commands(void **state) {
    skip_without_perf_events();
    assert_int_equal(run("cgrec sh -c 'exit 7'").status, 7);
    assert_int_equal(run("cgrec sh -c 'kill -9 $$'").status, 137);
    expect_refusal("cgrec no-such-program", 127, "cannot run 'no-such-program'");
    expect_refusal("touch plain && cgrec ./plain", 126, "Permission denied");
}

static void wrong_calls_name_their_cause(void **state) {
    skip_without_perf_events();
    const char *const calls[][2] = {
        {"", "name a command to run"},
        {"--duraton 1 true", "did you mean '--duration'"},
        {"-p 12x", "12x"},
        {"-p $$,4194303", "process 4194303 does not exist"},
        {"-t 4194303", "thread 4194303 does not exist"},
        {"-p $$ -a", "go with neither"},
        {"-C 60000 true", "CPU 60000 is not online"},
        {"-G no/such/cgroup true", "cgroup"},
        {"-e cpu-clok true", "did you mean 'cpu-clock'"},
        {"-e cpu-clock:x true", "unknown modifier"},
        {"-e sched:nothing true", "sched:nothing"},
        {"--counters page-fault true", "did you mean 'page-faults'"},
        {"-F 0 true", "above 0"},
        {"-F 99 -c 5 true", "do not go together"},
        {"--call-graph lbr true", "lbr"},
        {"--call-graph dwarf,1M true", "65528"},
        {"--switches stack true", "stacks"},
        {"-m 2G true", "the limit is 1 GiB"},
        {"-o missing/trace.cgz true", "cannot create missing/trace.cgz"},
        {"-o . true", "neither a file nor a pipe"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
        expect_refusal(arena_format(test_arena(), "cgrec %s", calls[i][0]), 125, calls[i][1]);
}

static void an_earlier_trace_is_kept_and_a_refusal_touches_none(void **state) {
    skip_without_perf_events();
    run_ok("mkdir kept && cd kept && cgrec echo first && cgrec echo second");
    run_ok("cd kept; ! cgrec no-such-program && ! cgrec -e nothing true");
    assert_string_equal(run_ok("cd kept && ls -A && stat -c %%a trace.cgz"),
                        "trace.cgz\ntrace.cgz.old\n600\n");
    assert_string_equal(info_text("kept/trace.cgz", "command"), "cgrec echo second");
    assert_string_equal(info_text("kept/trace.cgz.old", "command"), "cgrec echo first");
}

static void standard_output_holds_only_the_trace(void **state) {
    skip_without_perf_events();
    struct outcome outcome = run("cgrec -o - sh -c 'echo hello; split 0.1' | cganalyze -");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "[.] hot\n");
    assert_contains(outcome.err, "hello\n");
    assert_contains(outcome.err, " records lost; wrote ");
    assert_lacks(run("cgrec -q true").err, "wrote");
    run_ok("cgrec -o /dev/stdout seq 30000 | zstd -qt");
    run_ok("cgrec -p $PPID --duration 10ms 2>&- && zstd -qt trace.cgz");
}

static void the_command_inherits_nothing_of_ours(void **state) {
    skip_without_perf_events();
    const char *show =
        "sh -c 'ls /proc/$$/fd; ulimit -n; grep -E \"^Sig(Ign|Blk)\" /proc/self/status'";
    assert_string_equal(run_ok("ulimit -Sn 200; cgrec %s", show),
                        run_ok("ulimit -Sn 200; %s", show));
}

static void a_limit_or_a_signal_finishes_the_trace(void **state) {
    skip_without_perf_events();
    run_ok("cgrec --duration 200ms sleep 600");
    assert_in_range(info_number("trace.cgz", "duration_ns"), 200 * NS_PER_MS, 60 * NS_PER_SECOND);
    run_ok("cgrec --max-size 100K --no-symbols crowd switches 600");
    assert_in_range(info_number("trace.cgz", "size"), 100 * KIB, 2 * MIB);
    const char *const signals[] = {"INT", "TERM", "HUP"};
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        run_ok(WAITING "cgrec -p $$ & recording && kill -%s $! && wait $!", signals[i]);
        assert_string_equal(info_text("trace.cgz", "complete"), "yes");
    }
}

static void a_process_brings_its_threads_and_later_children(void **state) {
    skip_without_perf_events();
    skip_unless("2,000 threads need more descriptors",
                "(($(ulimit -Hn) > 8000 * $(getconf _NPROCESSORS_ONLN)))");
    run_ok(WAITING "crowd threads 2000 >out & crowd=$!; ready; " COUNT_FAULTS
                   "-p $crowd & recording && kill -USR1 $crowd && wait $!");
    expect_ten_faults_each(2002);
    assert_int_equal(info_number("trace.cgz", "lost"), 0);
}

static void listed_threads_are_recorded_alone(void **state) {
    skip_without_perf_events();
    run_ok(WAITING "crowd threads 5 >out & crowd=$!; ready; "
                   "tids=$(ls /proc/$crowd/task | grep -vx $crowd | head -n 2 | paste -sd,); "
                   "" COUNT_FAULTS "-t \"$tids, $tids,$crowd\" & "
                   "recording && kill -USR1 $crowd && wait $!");
    expect_ten_faults_each(2);
}

static void threads_born_while_attaching_count_once(void **state) {
    skip_without_perf_events();
    for (int round = 0; round < 3; round++) {
        run_ok(WAITING "crowd churn 600 >out & ready; " COUNT_FAULTS
                       "--switches none --duration 0.1 -p $!; status=$?; kill $!; exit $status");
        struct csv rows = touched_pages();
        assert_int_equal(csv_number(&rows, 0, "self"), 10);
    }
}

static void each_mode_records_what_it_says(void **state) {
    skip_without_root();
    const char *list = "cganalyze info --format csv | grep -E '^(samples\\.|switch_records,[^0])'";
    char *none = run_ok("cgrec --switches none sh -c 'split 0.02; sleep 0.01' && %s", list);
    assert_contains(none, "samples.cpu-clock,");
    assert_string_equal(strchr(none, '\n'), "\n");
    char *times = run_ok("cgrec --switches times sleep 0.01 && %s", list);
    assert_contains(times, "switch_records");
    assert_lacks(times, "sched");
    run_ok("cgrec sleep 0.05");
    assert_contains(run_ok("cganalyze --off-cpu --format folded"), "nanosleep");
    assert_contains(run_ok("cganalyze stat"), "page-faults");
    run_ok("cgrec --counters none sleep 0.05");
    assert_lacks(run_ok("cganalyze stat"), "page-faults");
    assert_contains(run_ok("cganalyze --off-cpu --format folded"), "nanosleep");
    run_ok("cgrec --call-graph none --no-symbols split 0.05");
    assert_lacks(run_ok("cganalyze --format folded"), "heavy");
    assert_true(info_number("trace.cgz", "size") < 200 * KIB);
}

static void periods_and_modifiers_are_kept(void **state) {
    skip_without_perf_events();
    run_ok(
        "cgrec -e faults:u,minor-faults:u -c 10 taskset -c $(awk '{ print $39 }' /proc/self/stat) "
        "faults");
    struct csv rows = csv_parse(run_ok("cganalyze --symbols touch --sort symbol --format csv"));
    assert_int_equal(rows.rows, 2);
    assert_near(csv_sum(&rows, "self", "event", "faults:u"), 1000, 10);
    assert_near(csv_sum(&rows, "samples", "event", "minor-faults:u"), 100, 1);
}

static void a_clock_that_is_too_fast_still_weighs_right(void **state) {
    skip_without_perf_events();
    run_ok("cgrec -c 1000 --call-graph none split 0.02");
    struct csv rows = csv_parse(run_ok("cganalyze --sort comm --format csv"));
    assert_int_equal(csv_number(&rows, 0, "self"), 10000 * csv_number(&rows, 0, "samples"));
}

static void a_shifted_clock_is_refused(void **state) {
    skip_unless("it needs a time namespace", "unshare -Tf --monotonic 1000 true");
    expect_refusal("unshare -Tf --monotonic 1000 cgrec true", 125, "time namespace");
}

static void a_tracepoint_can_be_sampled(void **state) {
    skip_without_root();
    skip_unless("there are no tracepoints", "cgrec -e sched:sched_process_fork true");
    run_ok("cgrec -e sched:sched_process_fork crowd forks 25");
    assert_int_equal(info_number("trace.cgz", "samples.sched:sched_process_fork"), 25);
}

static void an_ordinary_user_is_told_what_is_left_out(void **state) {
    make_open_folder("split");
    skip_unless("an ordinary user has other rights here",
                "grep -qx 2 /proc/sys/kernel/perf_event_paranoid");
    struct outcome outcome = run("cd open && " AS_NOBODY "./cgrec -q ./split 0.2 && rm split");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "left out kernel frames, blocking stacks and wakeups (");
    assert_string_equal(strchr(outcome.err, '\n'), "\n");
    assert_true(folded_share(run_ok("cganalyze open/trace.cgz --format folded"), ";hot") > 0.9);
    expect_refusal("cd open && " AS_NOBODY "./cgrec -a true", 125, "perf_event_paranoid");
    expect_refusal("cd open && " AS_NOBODY "./cgrec -p $PPID true", 125, "may not be recorded");
    expect_refusal("cd open && " AS_NOBODY "./cgrec -e cs true", 125, "is not permitted");
}

static void under_sudo_the_trace_is_the_users(void **state) {
    skip_without_root();
    assert_string_equal(
        run_ok("SUDO_UID=1234 SUDO_GID=99 cgrec id -u && stat -c '%%u %%g %%a' trace.cgz"),
        "0\n1234 99 600\n");
}

static void perf_can_record_at_the_same_time(void **state) {
    skip_without_root();
    skip_without_perf();
    run_ok("unshare -pf --mount-proc cgrec -a perf record -q -e cpu-clock split 0.1");
    assert_contains(run_ok("perf report --stdio"), "[.] hot\n");
    run_ok(
        "cp $(which split) brief && unshare -pf --mount-proc perf record -q --buildid-mmap -a -e "
        "dummy -- cgrec ./brief 0.1 && rm -rf brief .debug");
    assert_contains(run_ok("cganalyze trace.cgz"), "[.] hot\n");
}

static void a_program_overwritten_in_place_gets_its_new_names(void **state) {
    skip_without_perf_events();
    run_ok("objcopy --redefine-sym light=first_version $(which split) mine && "
           "objcopy --redefine-sym hot=cold -R .note.gnu.build-id $(which split) other");
    // The recorder copies programs in the background, and must have the first before it is gone.
    run_ok(WAITING "cgrec sh -c './mine 0.2; until [ -e stored ]; do sleep 0.02; done; "
                   "cp other mine; ./mine 0.2' & recorder=$!; "
                   "is_stored() { grep -aq first_version <(zstd -dcq trace.cgz); }; "
                   "await is_stored; touch stored; wait $recorder && rm mine other");
    char *folded = run_ok("cganalyze --comms mine --format folded");
    assert_near(folded_share(folded, ";hot"), 0.5, 0.1);
    assert_near(folded_share(folded, ";cold"), 0.5, 0.1);
}

static void without_symbols_files_are_found_by_build_id(void **state) {
    skip_without_perf_events();
    run_ok(
        "mkdir debug && cp $(which split) lean && cgrec --no-symbols ./lean 0.1 && mv lean debug");
    assert_lacks(run_ok("cganalyze"), "[.] hot\n");
    assert_contains(run_ok("cganalyze --debug-dir debug"), "[.] hot\n");
}

static void a_refusing_kernel_is_explained(void **state) {
    skip_unless("strace cannot run here", "strace -o /dev/null true");
    const char *const refusals[][2] = {{"ENOSYS", "CONFIG_PERF_EVENTS"},
                                       {"EACCES", "perf_event_paranoid"},
                                       {"EPERM", "not permitted"}};
    for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
        expect_refusal(arena_format(test_arena(),
                                    "ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "
                                    "inject=perf_event_open:error=%s cgrec true",
                                    refusals[i][0]),
                       125, refusals[i][1]);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exit_status_is_the_commands),
        cmocka_unit_test(wrong_calls_name_their_cause),
        cmocka_unit_test(an_earlier_trace_is_kept_and_a_refusal_touches_none),
        cmocka_unit_test(standard_output_holds_only_the_trace),
        cmocka_unit_test(the_command_inherits_nothing_of_ours),
        cmocka_unit_test(a_limit_or_a_signal_finishes_the_trace),
        cmocka_unit_test(a_process_brings_its_threads_and_later_children),
        cmocka_unit_test(listed_threads_are_recorded_alone),
        cmocka_unit_test(threads_born_while_attaching_count_once),
        cmocka_unit_test(each_mode_records_what_it_says),
        cmocka_unit_test(periods_and_modifiers_are_kept),
        cmocka_unit_test(a_clock_that_is_too_fast_still_weighs_right),
        cmocka_unit_test(a_shifted_clock_is_refused),
        cmocka_unit_test(a_tracepoint_can_be_sampled),
        cmocka_unit_test(an_ordinary_user_is_told_what_is_left_out),
        cmocka_unit_test(under_sudo_the_trace_is_the_users),
        cmocka_unit_test(perf_can_record_at_the_same_time),
        cmocka_unit_test(a_program_overwritten_in_place_gets_its_new_names),
        cmocka_unit_test(without_symbols_files_are_found_by_build_id),
        cmocka_unit_test(a_refusing_kernel_is_explained),
    };
    return RUN_TESTS(tests);
}
