// What pprof itself reads in our profiles.
#include "tests/support/csv.h"
#include "tests/support/shop.h"
#include "tests/support/stacks.h"

static const char service[] = "web;main;serve;copy 20\n"
                              "web;main;serve;copy 15\n"
                              "web;main;serve 15\n"
                              "db;main;query;query;scan 40\n";

// With each run of spaces made one.
static char *pprof(const char *ours, const char *theirs) {
    skip_unless("go tool pprof is not installed", "go tool -n pprof");
    return run_ok("cganalyze --format pprof -o out.pb.gz %s && gzip -t out.pb.gz && "
                  "go tool pprof -nodefraction=0 -unit=ns %s out.pb.gz | tr -s ' '",
                  ours, theirs);
}

static void pprof_shows_our_totals(void **state) {
    write_stacks("trace.cgz", service);
    char *top = pprof("", "-top");
    assert_contains(top, "Type: cpu\n");
    assert_contains(top, " 100% of 90ns total");
    assert_contains(top, " 35ns 38.89% 83.33% 35ns 38.89% copy\n");
    assert_contains(top, " 15ns 16.67% 100% 50ns 55.56% serve\n");
    assert_contains(top, " 40ns 44.44% query\n");
    assert_contains(pprof("", "-traces"), " 40ns scan\n query\n query\n main\n");
    assert_contains(pprof("", "-raw"), "\n 2 35: ");
    assert_contains(pprof("--focus serve", "-top"), " of 50ns total");
    assert_lacks(pprof("--focus serve", "-raw"), "query");
    assert_contains(pprof("--comms nobody", "-raw"), "Samples:\n");
}

static void labels_tell_processes_and_containers_apart(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    const char *path = "/docker/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_CGROUP, .cgroup = {7, path}});
    synthetic_comm(trace, 0, 5, 5, "web");
    synthetic_sample(trace,
                     (struct synthetic_sample){.time = 1, .pid = 5, .period = 3, .cgroup = 7});
    synthetic_sample(trace,
                     (struct synthetic_sample){.time = 2, .pid = 6, .period = 1, .cgroup = 1});
    synthetic_finish(trace);
    char *tags = pprof("--sort cpu", "-tags -unit=minimum");
    assert_contains(tags, "(75.00%): 5\n");
    assert_contains(tags, "(75.00%): web\n");
    assert_contains(tags, "(75.00%): /docker/0123456789abcdef0");
    assert_contains(tags, "(75.00%): 0123456789ab\n");
    assert_contains(tags, "cpu: Total 4.0ns");
    assert_contains(pprof("", "-top -tagfocus=pid=5"), "for 3ns, 75.00% of 4ns");
}

static void wall_time_has_its_states_and_its_start(void **state) {
    write_shop("trace.cgz", 1);
    char *top = pprof("--wall", "-top -tagfocus=state=runnable");
    assert_contains(top, "Type: wall\nTime: ");
    assert_contains(top, "for 9000000ns, 2.25% of 400000000ns");
}

static void a_real_program_has_its_build_id_lines_and_inline_frames(void **state) {
    skip_without_perf_events();
    run_ok("printf '%%s\\n' 'static volatile long sink;' "
           "'static inline __attribute__((always_inline)) void inner(void) {' "
           "'  for (long i = 0; i < 300000000; i++) sink = i; }' "
           "'int main(void) { inner(); }' > spin.c && "
           "cc -O1 -g -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 spin.c -o spin && "
           "cgrec ./spin");
    char *top = pprof("", "-top -lines");
    assert_contains(top, "File: spin\nBuild ID: 0123456789abcdef0123456789abcdef01234567\n");
    assert_contains(top, "\nTime: ");
    assert_contains(top, "/spin.c:3 (inline)\n");
    assert_contains(top, "/spin.c:4\n");
    struct csv rows = csv_parse(run_ok("cganalyze --format csv --sort symbol"));
    top = pprof("", "-top -noinlines");
    assert_contains(top, arena_format(test_arena(), " of %luns total",
                                      (unsigned long)csv_sum(&rows, "self", nullptr, nullptr)));
    assert_contains(top, arena_format(test_arena(), "cum%%\n%luns ",
                                      (unsigned long)csv_sum(&rows, "self", "symbol", "main")));
}

static void a_large_profile_is_the_same_for_any_number_of_workers(void **state) {
    write_random_stacks("trace.cgz", 30000);
    run_ok("cmp <(cganalyze --format pprof -j 1) <(cganalyze --format pprof -j 7)");
    assert_contains(pprof("", "-top"), " of 90000ns total");
}

static void a_terminal_gets_no_binary(void **state) {
    skip_without_program("script");
    write_stacks("trace.cgz", service);
    struct outcome outcome = run("script -qec 'cganalyze --format pprof' /dev/null");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.out, "add -o FILE");
    run_ok("script -qec 'cganalyze --format pprof -o out.pb.gz' /dev/null && gzip -t out.pb.gz");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pprof_shows_our_totals),
        cmocka_unit_test(labels_tell_processes_and_containers_apart),
        cmocka_unit_test(wall_time_has_its_states_and_its_start),
        cmocka_unit_test(a_real_program_has_its_build_id_lines_and_inline_frames),
        cmocka_unit_test(a_large_profile_is_the_same_for_any_number_of_workers),
        cmocka_unit_test(a_terminal_gets_no_binary),
    };
    return RUN_TESTS(tests);
}
