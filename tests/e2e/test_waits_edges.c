// Real recordings of what is easily mistaken for a wait, or dropped: the edges of the recording,
// exec, the idle task, lost records. And one latency spike in a real database.
#include "tests/support/live_waits.h"

static struct csv threads() {
    return csv_parse(run_ok("cganalyze threads --format csv"));
}

static uint64_t figure(const struct csv *csv, const char *comm, const char *column) {
    return csv_number(csv, csv_row(csv, "comm", comm), column);
}

static void waits_that_cross_the_edges_of_the_recording(void **state) {
    skip_without_wakeups();
    run_ok(UNTIL_NAMED "waiter three >/dev/null & pid=$!; trap 'kill $pid' EXIT; "
                       "until_named $pid deadlocked; until_named $pid late_riser; "
                       "export pid; export -f until_named; cgrec -q -p $pid -- bash -c 'sleep 0.3; "
                       "kill -USR1 $pid; until_named $pid early_quitter; sleep 0.3'");
    struct csv times = threads();
    uint64_t window = trace_duration_ns("trace.cgz");
    assert_int_equal(times.rows, 4);
    for (size_t row = 0; row < times.rows; row++)
        assert_int_equal(life_ns(&times, row), window);
    assert_int_equal(csv_sum(&times, "unknown_ns", nullptr, nullptr), 0);
    assert_int_equal(figure(&times, "deadlocked", "blocked_ns"), window);
    // One wakes when the other falls asleep.
    uint64_t before = figure(&times, "late_riser", "blocked_ns");
    assert_in_range(before, 300 * NS_PER_MS, window - 290 * NS_PER_MS);
    assert_near(figure(&times, "early_quitter", "blocked_ns"), window - before, 100 * NS_PER_MS);
    if (run("cat /proc/self/stack").status == 0)
        assert_contains(run_ok("cganalyze --off-cpu --comms deadlocked -s syscall"), "futex");
}

static void a_thread_that_mostly_waits(void **state) {
    skip_without_wakeups();
    uint64_t stolen = stolen_ns();
    struct csv account = csv_parse(
        run_ok(UNTIL_NAMED "waiter rare >account & pid=$!; trap 'kill $pid' EXIT; "
                           "until_named $pid rare_worker; cgrec -q -p $pid -- sh -c \"kill -USR1 "
                           "$pid; until grep -q rare account; do sleep 0.05; done; sleep 0.5\"; "
                           "cat account"));
    stolen = stolen_since(stolen);
    struct csv times = threads();
    uint64_t running = figure(&times, "rare_worker", "running_ns");
    assert_near(running, figure(&account, "rare_worker", "running_ns"), 2 * NS_PER_MS + stolen);
    assert_true(figure(&times, "rare_worker", "blocked_ns") > 490 * NS_PER_MS);
    const char *wall = run_ok("cganalyze --wall --comms rare_worker -s state --format folded");
    assert_int_equal(folded_weight(wall, ""), trace_duration_ns("trace.cgz"));
    assert_int_equal(folded_weight(wall, "running;"), running);
}

static void exec_beside_the_leader_leaves_no_false_wait(void **state) {
    skip_without_wakeups();
    skip_without_root();
    static const char *const recorders[] = {"cgrec -q", "unshare -pf --mount-proc cgrec -q -a"};
    for (size_t i = 0; i < ARRAY_SIZE(recorders); i++) {
        run_ok("%s sh -c 'waiter exec; true'", recorders[i]);
        struct csv times = threads();
        uint64_t parent = life_ns(&times, csv_row(&times, "comm", "sh"));
        uint64_t first = life_ns(&times, csv_row(&times, "comm", "usurper"));
        uint64_t second = life_ns(&times, csv_row(&times, "comm", "sleep"));
        assert_true(first >= 70 * NS_PER_MS && second >= 100 * NS_PER_MS);
        assert_true(first + second < parent);
        assert_true(life_ns(&times, csv_row(&times, "comm", "waiter")) + second < parent);
        assert_in_range(csv_sum(&times, "unknown_ns", nullptr, nullptr), 0, NS_PER_MS);
    }
}

static void the_idle_task_neither_waits_nor_is_preempted(void **state) {
    skip_without_wakeups();
    skip_without_root();
    run_ok("unshare -pf --mount-proc cgrec -q -a bash -c 'for _ in $(seq $(nproc)); do "
           "for _ in {1..200}; do read -rt 0.001 <> <(:); done & done; wait'");
    struct csv times = threads();
    uint64_t window = trace_duration_ns("trace.cgz");
    for (size_t row = 0; row < times.rows; row++) {
        assert_int_not_equal(csv_number(&times, row, "tid"), 0);
        assert_in_range(life_ns(&times, row), 1, window);
    }
    assert_true(csv_sum(&times, "voluntary_switches", nullptr, nullptr) >= 200);
    assert_lacks(run_ok("cganalyze --off-cpu -s comm"), "swapper");
    struct csv waits = csv_parse(run_ok("cganalyze waits --format csv"));
    for (size_t row = 0; row < waits.rows; row++)
        assert_in_range(csv_number(&waits, row, "wait_ns"), 1, window);
}

static void a_stopped_recorder_loses_records_and_invents_no_wait(void **state) {
    skip_without_wakeups();
    run_ok("rm -f account; cgrec -q -m 64k waiter chatter >account & pid=$!; "
           "until [ -s account ]; do sleep 0.01; done; "
           "sleep 0.2; kill -STOP $pid; sleep 0.8; kill -CONT $pid; wait $pid");
    struct csv times = threads();
    assert_true(figure(&times, "pong", "unknown_ns") > 500 * NS_PER_MS);
    assert_near(life_ns(&times, csv_row(&times, "comm", "pong")), 1500 * NS_PER_MS,
                300 * NS_PER_MS);
    struct outcome outcome = run("cganalyze --off-cpu --comms ping,pong -m 400ms --format folded");
    assert_true(folded_weight(outcome.out, "") < 200 * NS_PER_MS);
    assert_contains(outcome.err, "unknown");
}

// Four clients work, until another backend locks their table for 250 ms. The timer that looks for
// deadlocks would cut their waits in two.
static const char locked_table[] =
    "PATH=$(echo /usr/lib/postgresql/*/bin | awk '{ print $NF }'):$PATH\n"
    "export PGHOST=$PWD PGUSER=postgres\n"
    "initdb --no-sync -U postgres -D data >/dev/null\n"
    "pg_ctl -D data -l log -o \"-h '' -k $PWD -F -c deadlock_timeout=1min\" -s start\n"
    "trap 'pg_ctl -D data -s -m immediate stop' EXIT\n"
    "pgbench -q -i 2>/dev/null\n"
    "pgbench -c 4 -T 60 >/dev/null &\n"
    "until [ $(psql -At -c 'select count(*) from pgbench_history') -ge 100 ]; do\n"
    "    kill -0 $!; sleep 0.1\n"
    "done\n"
    "psql -qAt -c 'begin' -c 'lock pgbench_accounts' -c 'select pg_backend_pid(), pg_sleep(0.25)' "
    "-c 'commit' | cut -d '|' -f 1\n"
    "kill $!; wait\n";

static void waits_names_a_table_lock_and_the_backend_that_held_it(void **state) {
    skip_without_wakeups();
    skip_without_root();
    skip_unless("PostgreSQL is not installed", "ls /usr/lib/postgresql/*/bin/initdb");
    const char *holder = run_ok("chmod 755 . && mkdir -m 777 db && cat >db/run <<'END'\n%sEND\n"
                                "cd db && cgrec -q -o ../trace.cgz setpriv --reuid 65534 --regid "
                                "65534 --clear-groups bash -e run | tr -d '\\n'",
                                locked_table);
    struct csv waits = csv_parse(run_ok("cganalyze waits --focus LockRelationOid --format csv"));
    assert_true(csv_number(&waits, 0, "wait_ns") > 150 * NS_PER_MS);
    assert_string_equal(csv_text(&waits, 0, "waker_tid"), holder);
    assert_contains(csv_text(&waits, 0, "stack"), "ProcSleep");
    assert_contains(csv_text(&waits, 0, "waker_stack"), "LockReleaseAll");
    assert_contains(run_ok("cganalyze waits"), "LockRelationOid");
}

static void some_cpus_get_the_wakeups_of_the_others(void **state) {
    skip_without_wakeups();
    skip_without_root();
    skip_unless("it needs CPUs 0 and 1", "taskset -c 0 true && taskset -c 1 true");
    static const char *const targets[] = {"", "-p $!"};
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        const char *writer = run_ok(
            "rm -f fifo; mkfifo fifo; cat >play <<'END'\n" UNTIL_NAMED
            "exec 3<>fifo; taskset -c 0 head -n 2 <&3 >/dev/null & until_named $! head; "
            "READER=$! cgrec -q -C 0 %s taskset -c 1 bash -c '" UNTIL_NAMED
            "printf $$; echo >&3; sleep 0.3; until_named $READER head; echo >&3; sleep 0.3'\n"
            "END\nunshare -pf --mount-proc bash play",
            targets[i]);
        struct csv waits =
            csv_parse(run_ok("cganalyze waits --comms head --focus read --format csv"));
        assert_string_equal(csv_text(&waits, 0, "waker_tid"), writer);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_that_cross_the_edges_of_the_recording),
        cmocka_unit_test(a_thread_that_mostly_waits),
        cmocka_unit_test(exec_beside_the_leader_leaves_no_false_wait),
        cmocka_unit_test(the_idle_task_neither_waits_nor_is_preempted),
        cmocka_unit_test(a_stopped_recorder_loses_records_and_invents_no_wait),
        cmocka_unit_test(some_cpus_get_the_wakeups_of_the_others),
        cmocka_unit_test(waits_names_a_table_lock_and_the_backend_that_held_it),
    };
    return RUN_TESTS(tests);
}
