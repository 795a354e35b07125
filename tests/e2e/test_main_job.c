// Records real programs with known profiles, and holds the result against the truth and against
// perf.
#include "tests/support/csv.h"

static void expect_three_to_one(const char *trace) {
    char *folded = run_ok("cganalyze %s --format folded", trace);
    double heavy = (double)folded_weight(folded, ";main;heavy;hot");
    double light = (double)folded_weight(folded, ";main;light;hot");
    assert_near(heavy / (heavy + light), 0.75, 0.04);
    assert_true(heavy + light > 0.9 * (double)folded_weight(folded, "split;"));
}

static void a_split_shows_even_after_its_binary_is_deleted(void **state) {
    skip_without_perf_events();
    run_ok(
        "cp \"$(command -v split)\" split && cgrec ./split 0.8 && rm split && zstd -qt trace.cgz");
    expect_three_to_one("trace.cgz");
    struct csv rows = csv_parse(run_ok("cganalyze --format csv"));
    assert_string_equal(csv_text(&rows, 0, "symbol"), "hot");
    assert_string_equal(csv_text(&rows, 0, "dso"), "split");
}

static void a_whole_host_becomes_a_flame_graph(void **state) {
    skip_without_root();
    skip_without_flamegraph();
    run_ok("unshare -pf --mount-proc sh -c 'split 600 & cgrec -a -o host.cgz sh -c \"sleep 0.8; "
           "kill $!\"'");
    char *report = run_ok("cganalyze host.cgz --sort symbol");
    assert_contains(report, "[.] hot\n");
    assert_lacks(report, "safe_halt");
    assert_contains(run_ok("cganalyze host.cgz --format folded | perl " FLAMEGRAPH),
                    "<title>heavy (");
}

static void page_faults_give_exact_trees(void **state) {
    skip_without_perf_events();
    run_ok("cgrec -e page-faults -c 1 faults");
    const char *only_touch = "--symbols touch --percentage relative --sort symbol";
    char *folded = run_ok("cganalyze %s --format folded", only_touch);
    assert_int_equal(folded_weight(folded, ""), 1000);
    assert_int_equal(folded_weight(folded, ";main;front;parse;touch "), 200);
    assert_int_equal(folded_weight(folded, ";main;front;touch "), 150);
    char *graph = run_ok("cganalyze %s -g fractal,7,caller", only_touch);
    assert_contains(graph, "|--50.00%--front\n");
    assert_contains(graph, "|--40.00%--parse\n");
    assert_contains(graph, " --7.00%--rare\n");
    assert_contains(run_ok("cganalyze %s -g fractal,7.01,caller", only_touch), " --7.00%--[...]\n");
}

// Both as lines of "NAME WEIGHT", summed by name and sorted.
static void expect_weights_of_perf(const char *key, const char *options, const char *names) {
    const char *sum = "awk -F'\\t' '{ sum[$2] += $1 } END { for (n in sum) printf \"%s %.0f\\n\", "
                      "n, sum[n] }' | sort";
    char *theirs = run_ok(
        "perf report -i perf.data --stdio --no-children -g none -F period,%s -t $'\\t' %s "
        "| sed -E '/^(#|$)/d; s/ *\\t */\\t/g; s/ +$//; s/\\t\\[.\\] /\\t/' | grep -E '%s' | %s",
        key, options, names, sum);
    char *ours =
        run_ok("cganalyze perf.data --idle --sort %s --format csv %s | tail -n +2 | cut -d, -f3,5- "
               "| sed 's/,/\\t/' | grep -E '%s' | %s",
               key, options, names, sum);
    assert_true(*theirs);
    assert_string_equal(ours, theirs);
}

static void weights_agree_with_perf_report(void **state) {
    skip_without_perf();
    run_ok("perf record -q -e cpu-clock -F 5000 -g -- sh -c 'split 0.2 & faults; sort "
           "/proc/self/maps; "
           "dd if=/dev/zero of=/dev/null bs=4k count=100000; wait'");
    expect_weights_of_perf("comm", "", ".");
    expect_weights_of_perf("dso", "", ".");
    expect_weights_of_perf("symbol", "--dsos split,faults", "\\s[a-z]+$");
    if (!run("perf report --stdio --sort dso | grep kernel.kallsyms").status)
        expect_weights_of_perf("symbol", "--dsos '[kernel.kallsyms]'", "\\s[a-z_]+$");
}

static void script_reads_as_perf_script_does(void **state) {
    skip_without_perf();
    skip_unless("on aarch64 perf adds a caller one byte early, and sometimes twice",
                "[ $(uname -m) != aarch64 ]");
    const char *recordings[] = {"-g", "--sample-cpu", "-g"};
    const char *options[] = {"", "", "-F +pid --ns"};
    for (size_t i = 0; i < ARRAY_SIZE(recordings); i++) {
        run_ok("perf record -q -e page-faults:u -c 1 %s faults", recordings[i]);
        const char *ours_only = "grep -E '/faults\\)$|: $'";
        char *theirs =
            run_ok("perf script --no-inline %s | %s | grep -v -e unknown -e _start -e _init",
                   options[i], ours_only);
        assert_contains(theirs, " touch+0x");
        assert_string_equal(
            run_ok(
                "cganalyze script perf.data %s | %s | grep -v -e ' faults+0x' -e _start -e _init",
                options[i], ours_only),
            theirs);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_shows_even_after_its_binary_is_deleted),
        cmocka_unit_test(a_whole_host_becomes_a_flame_graph),
        cmocka_unit_test(page_faults_give_exact_trees),
        cmocka_unit_test(weights_agree_with_perf_report),
        cmocka_unit_test(script_reads_as_perf_script_does),
    };
    return RUN_TESTS(tests);
}
