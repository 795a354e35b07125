// cgrec on a bad day: it keeps what it had, counts what it lost, and never hangs.
#include "tests/support/recordings.h"

// The report of a trace that has no end.
static char *read_in_part(const char *trace) {
    struct outcome outcome = run("cganalyze %s --sort comm,symbol", trace);
    assert_int_equal(outcome.status, 3);
    return outcome.out;
}

static void sigkill_leaves_all_but_the_last_second(void **state) {
    skip_without_perf_events();
    run_ok(WAITING "split 600 & split=$!; cgrec -p $split & recording; sleep 3; kill -9 $!; "
                   "kill $split");
    assert_contains(read_in_part("trace.cgz"), "[.] hot\n");
    struct csv info = csv_parse(run("cganalyze info --format csv").out);
    assert_true(csv_number(&info, csv_row(&info, "key", "duration_ns"), "value") >
                2 * NS_PER_SECOND);
}

static void a_command_that_was_not_released_never_runs(void **state) {
    skip_without_perf_events();
    // The recorder waits for a reader, with its command forked.
    run_ok(WAITING "mkfifo unread; cgrec -o unread touch ran & recorder=$!; "
                   "await pgrep -P $recorder >child; kill -9 $recorder; "
                   "gone() { ! grep -qs 'State:.[^Z]' /proc/$(head -n 1 child)/status; }; "
                   "await gone && test ! -e ran");
}

static void a_full_disk_keeps_the_start_and_spares_the_command(void **state) {
    skip_without_root();
    struct outcome outcome =
        run("mkdir small && unshare -m sh -c 'mount -t tmpfs -o size=3M none small && "
            "cgrec -o small/trace.cgz sh -c \"sleep 1; until [ \\$(stat -f -c %%a small) = 0 ]; "
            "do crowd switches 0.2; done; sleep 0.3; echo done\"; status=$?; "
            "cp small/trace.cgz full.cgz; exit $status'");
    assert_int_equal(outcome.status, 125);
    assert_contains(outcome.err, "No space left on device");
    assert_contains(outcome.out, "done\n");
    assert_contains(read_in_part("full.cgz --off-cpu"), "sleep");
}

static void a_closed_pipe_ends_the_recording(void **state) {
    skip_without_perf_events();
    struct outcome outcome = run("cgrec -p $$ -o - | head -c 100 >/dev/null");
    assert_int_equal(outcome.status, 125);
    assert_contains(outcome.err, "Broken pipe");
}

static void a_stalled_output_costs_records_and_not_memory(void **state) {
    skip_without_root();
    // Copied stacks full of noise fill the queue soonest. The reader starts once nothing moves.
    char *peak =
        run_ok(WAITING
               "mkfifo slow; { until [ -e go ]; do sleep 0.02; done; cat; } <slow >trace.cgz & "
               "ASAN_OPTIONS=quarantine_size_mb=1 cgrec -o slow --call-graph dwarf,65528 -m 1M "
               "crowd noise 600 >out & recorder=$!; ready; "
               "spent() { cut -d' ' -f14,15 /proc/$recorder/stat; }; "
               "still() { before=$(spent); sleep 1; [[ $(spent) == \"$before\" ]]; }; await still; "
               "awk '/VmHWM/ { print $2 }' /proc/$recorder/status; touch go; kill $recorder; wait");
    assert_in_range(strtoull(peak, nullptr, 10), 32 * KIB, 200 * KIB);
    assert_true(info_number("trace.cgz", "lost") > 0);
}

static void a_signal_frees_it_from_an_output_that_takes_nothing(void **state) {
    skip_without_root();
    struct outcome outcome =
        run(WAITING "mkfifo stuck; exec 3<>stuck; cgrec -o stuck -p $$ sh -c 'echo ready; exec "
                    "sleep 600' >out & ready; kill $!; wait $!");
    assert_int_equal(outcome.status, 125);
    assert_contains(outcome.err, "the output has taken nothing");
}

static void expect_switches_counted_or_lost() {
    uint64_t lost = info_number("trace.cgz", "lost");
    assert_true(lost > 0);
    struct csv counts = csv_parse(run_ok("cganalyze stat --format csv"));
    uint64_t switches = csv_number(&counts, csv_row(&counts, "event", "context-switches"), "count");
    uint64_t kept = info_number("trace.cgz", "switch_records") +
                    info_number("trace.cgz", "samples.context-switches");
    assert_near(kept + lost, 3 * switches, 0.01 * (double)switches + 100);
}

#define FLOOD "cgrec -m 64K --switches times --counters page-faults -e dummy "

static void sigstop_under_a_flood_is_counted_and_unknown(void **state) {
    skip_without_root();
    run_ok(WAITING FLOOD "crowd switches 600 >out & ready; sleep 0.2; kill -STOP $!; sleep 1; "
                         "kill -CONT $!; sleep 0.2; kill $!; wait $!");
    expect_switches_counted_or_lost();
    struct csv threads = csv_parse(run_ok("cganalyze threads --format csv"));
    assert_true(csv_number(&threads, 0, "unknown_ns") > 500 * NS_PER_MS);
}

static void loss_at_the_very_end_is_counted(void **state) {
    skip_without_root();
    run_ok(WAITING FLOOD
           "sh -c 'sleep 0.1; kill -STOP $PPID; crowd switches 0.3; echo over' >out & "
           "await grep -qs over out; sleep 0.2; kill -CONT $!; wait $!");
    expect_switches_counted_or_lost();
}

static void lost_sideband_is_made_up_again(void **state) {
    skip_without_perf_events();
    run_ok(WAITING
           "cgrec --switches none sh -c 'sleep 0.1; kill -STOP $PPID; crowd forks 3000 >/dev/null; "
           "split 600 & sleep 0.1; kill -CONT $PPID; sleep 0.1; /bin/true; sleep 1; kill $!'");
    assert_true(info_number("trace.cgz", "lost") > 0);
    assert_contains(run_ok("cganalyze --comms split"), "[.] hot\n");
}

static void a_fork_storm_loses_nothing(void **state) {
    skip_without_root();
    run_ok("cgrec crowd forks 2000");
    assert_int_equal(info_number("trace.cgz", "lost"), 0);
    struct csv threads = csv_parse(run_ok("cganalyze threads --comms true --format csv"));
    assert_int_equal(threads.rows, 2000);
}

static void a_target_may_exit_while_being_attached(void **state) {
    skip_without_perf_events();
    for (int delay_ms = 0; delay_ms < 60; delay_ms += 5) {
        struct outcome outcome = run(WAITING "crowd threads 200 >out & crowd=$!; ready; "
                                             "cgrec --no-symbols -p $crowd & sleep 0.%03d; "
                                             "kill $crowd; wait $!",
                                     delay_ms);
        if (outcome.status == 0) {
            assert_string_equal(info_text("trace.cgz", "complete"), "yes");
        } else {
            assert_int_equal(outcome.status, 125);
            assert_contains(outcome.err, " exi"); // It does not exist, or has exited.
        }
    }
}

static void few_descriptors_cost_detail_first(void **state) {
    skip_without_root();
    const char *attach = WAITING "crowd threads 100 >out & ready; "
                                 "(ulimit -n $((%d * $(getconf _NPROCESSORS_ONLN))); "
                                 "cgrec -p $! sleep 0.1); status=$?; kill $!; exit $status";
    struct outcome outcome = run(attach, 450);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "too few descriptors");
    assert_int_equal(csv_parse(run_ok("cganalyze threads --format csv")).rows, 101);
    outcome = run(attach, 100);
    assert_int_equal(outcome.status, 125);
    assert_contains(outcome.err, "raise it with ulimit -n");
}

static void little_locked_memory_means_smaller_rings(void **state) {
    make_open_folder("split");
    skip_unless("an ordinary user has other rights here",
                "grep -qx '[012]' /proc/sys/kernel/perf_event_paranoid");
    struct outcome outcome = run("cd open && ulimit -l 64 && setpriv --reuid 64321 --regid 64321 "
                                 "--clear-groups ./cgrec ./split 0.1");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "raise ulimit -l");
    assert_contains(run_ok("cganalyze open/trace.cgz"), "[.] hot\n");
}

static void holes_in_the_cpu_list_are_skipped(void **state) {
    skip_without_root();
    skip_unless("it needs CPU 1", "taskset -c 1 true");
    run_ok("echo 1 >online && unshare -pf --mount-proc sh -c 'mount --bind online "
           "/sys/devices/system/cpu/online && cgrec -a taskset -c 1 split 0.1'");
    assert_string_equal(info_text("trace.cgz", "cpus"), "1");
    assert_contains(run_ok("cganalyze -C 1 --comms split"), "[.] hot\n");
}

static void links_and_fifos_at_the_output(void **state) {
    skip_without_perf_events();
    run_ok("echo precious >victim && ln -s victim link && ln -s absent dangling && mkfifo pipe");
    expect_refusal("cgrec -o link true", 125, "link is a symbolic link");
    expect_refusal("cgrec -o dangling true", 125, "dangling is a symbolic link");
    expect_refusal("cgrec -o pipe true", 125, "nothing reads pipe");
    run_ok("ln -s victim t.cgz.old && echo old >t.cgz && cgrec -o t.cgz true && test ! -e absent");
    assert_string_equal(run_ok("cat victim t.cgz.old"), "precious\nold\n");
    run_ok("cat pipe >piped.cgz & cgrec -o pipe true && wait $!");
    assert_string_equal(info_text("piped.cgz", "complete"), "yes");
    skip_without_root();
    expect_refusal("chown 65534 pipe && cgrec -o pipe true", 125, "belongs to another user");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sigkill_leaves_all_but_the_last_second),
        cmocka_unit_test(a_command_that_was_not_released_never_runs),
        cmocka_unit_test(a_full_disk_keeps_the_start_and_spares_the_command),
        cmocka_unit_test(a_closed_pipe_ends_the_recording),
        cmocka_unit_test(a_stalled_output_costs_records_and_not_memory),
        cmocka_unit_test(a_signal_frees_it_from_an_output_that_takes_nothing),
        cmocka_unit_test(sigstop_under_a_flood_is_counted_and_unknown),
        cmocka_unit_test(loss_at_the_very_end_is_counted),
        cmocka_unit_test(lost_sideband_is_made_up_again),
        cmocka_unit_test(a_fork_storm_loses_nothing),
        cmocka_unit_test(a_target_may_exit_while_being_attached),
        cmocka_unit_test(few_descriptors_cost_detail_first),
        cmocka_unit_test(little_locked_memory_means_smaller_rings),
        cmocka_unit_test(holes_in_the_cpu_list_are_skipped),
        cmocka_unit_test(links_and_fifos_at_the_output),
    };
    return RUN_TESTS(tests);
}
