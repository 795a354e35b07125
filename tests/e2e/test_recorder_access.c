// A root recorder copies only what the recorded process could read itself, whatever stands where
// it expects a file. Each test has a /tmp of its own.
#include "tests/support/recordings.h"

#define SECRET "only_root_may_know"

// Runs `setup` as root and `program` as nobody, both in `open`. Says if the secret is in the trace.
static bool leaks(const char *setup, const char *program) {
    make_open_folder("mapper");
    run_ok("cd open && echo 'void " SECRET "(void) {} int main(void) { for (volatile int i = 0; "
           "i < 50000000; i++); }' | cc -x c -o secret - && echo '1000 10 " SECRET "' >secret.map");
    run_ok("cd open && cat >script <<'END'\n"
           "mount -t tmpfs none /tmp && %s && "
           "./cgrec " AS_NOBODY "sh -c '(sleep 0.4; touch go) & %s; wait'\nEND\n"
           "unshare -m sh script",
           setup, program);
    assert_string_equal(info_text("open/trace.cgz", "complete"), "yes");
    return run("zstd -dc open/trace.cgz | grep -ac " SECRET).status == 0;
}

static void a_program_that_may_only_be_run_stays_out(void **state) {
    skip_without_root();
    assert_true(leaks("chmod 755 secret", "./secret"));
    // Per-task events end at such an exec, so only a wider target gets to see it.
    run_ok("cd open && chmod 711 secret && unshare -pf --mount-proc ./cgrec -a " AS_NOBODY
           "sh -c ./secret");
    assert_int_not_equal(run("zstd -dc open/trace.cgz | grep -ac " SECRET).status, 0);
}

static void a_perf_map_must_be_the_processes_to_read(void **state) {
    const char *as_map = "cp secret.map /tmp/perf-$$.map; exec ./mapper";
    assert_true(leaks("true", as_map));
    const char *linked = "ln -s $PWD/secret.map /tmp/perf-$$.map; exec ./mapper";
    assert_false(leaks("chmod 600 secret.map", linked));
    const char *moved = "mv /tmp/roots /tmp/perf-$$.map; exec ./mapper";
    assert_false(leaks("chmod 777 /tmp && install -m 600 secret.map /tmp/roots && "
                       "touch -d tomorrow /tmp/roots",
                       moved));
}

static void a_fifo_for_a_perf_map_is_passed_over(void **state) {
    assert_false(leaks("true", "mkfifo /tmp/perf-$$.map; exec ./mapper"));
}

// The recorder is stopped until the mapping is gone and something else has its name.
static void what_replaces_a_mapped_file_is_not_followed(void **state) {
    const char *const replacements[] = {"mkfifo mine", "ln -s secret mine", "mv secret mine"};
    for (size_t i = 0; i < ARRAY_SIZE(replacements); i++) {
        const char *setup = "chmod 700 secret && cp mapper mine && chown 65534 mine && { ("
                            "until [ -e begun ]; do sleep 0.01; done; kill -STOP $(cat begun); "
                            "touch stopped; until [ -e swapped ]; do sleep 0.01; done; "
                            "kill -CONT $(cat begun)) & }";
        const char *program = arena_format(
            test_arena(),
            "echo $PPID >pid; mv pid begun; until [ -e stopped ]; do sleep 0.01; done; "
            "./mapper mine; rm mine; %s; touch swapped",
            replacements[i]);
        assert_false(leaks(setup, program));
    }
}

static void one_perf_map_cannot_take_the_whole_budget(void **state) {
    skip_without_root();
    struct outcome outcome =
        run("cp $(which split mapper cgrec) . && rm -f go && unshare -m sh -c 'mount -t tmpfs none "
            "/tmp && ./cgrec sh -c \"(sleep 1; touch go) & sleep 0.1; truncate -s 2G "
            "/tmp/perf-\\$\\$.map; exec ./mapper\"'");
    assert_contains(outcome.err, "exceed the budget");
    assert_in_range(strtoull(run_ok("zstd -dc trace.cgz | wc -c"), nullptr, 10), 200 * MIB,
                    300 * MIB);
}

static void a_broken_program_costs_only_its_own_names(void **state) {
    skip_without_perf_events();
    struct outcome outcome = run("head -c 70 $(which split) >broken && touch go && cgrec sh -c "
                                 "'mapper broken; split 0.1'");
    assert_int_equal(outcome.status, 0);
    assert_contains(run_ok("cganalyze --symfs . --comms split"), "[.] hot\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_may_only_be_run_stays_out),
        cmocka_unit_test(a_perf_map_must_be_the_processes_to_read),
        cmocka_unit_test(a_fifo_for_a_perf_map_is_passed_over),
        cmocka_unit_test(what_replaces_a_mapped_file_is_not_followed),
        cmocka_unit_test(one_perf_map_cannot_take_the_whole_budget),
        cmocka_unit_test(a_broken_program_costs_only_its_own_names),
    };
    return RUN_TESTS(tests);
}
