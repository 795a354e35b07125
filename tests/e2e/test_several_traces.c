// Traces of different hosts and recorders, merged by name.
#include "tests/support/csv.h"
#include "tests/support/stacks.h"

static void hosts_merge_by_name_and_not_by_id_or_address(void **state) {
    write_stacks("a.cgz", "web;main;parse 5\ndb;main;scan 2\n");
    write_stacks("b.cgz", "db;init;main;scan 30\nweb;main;parse 60\n");
    assert_string_equal(run_ok("cganalyze a.cgz b.cgz --format folded"),
                        "db;init;main;scan 30\ndb;main;scan 2\nweb;main;parse 65\n");
    assert_string_equal(run_ok("cganalyze a.cgz -i b.cgz --sort trace,comm --format folded"),
                        "a.cgz;db;main;scan 2\na.cgz;web;main;parse 5\n"
                        "b.cgz;db;init;main;scan 30\nb.cgz;web;main;parse 60\n");
    assert_string_equal(run_ok("cganalyze a.cgz b.cgz --sort trace --format csv"),
                        "event,self_pct,self,samples,trace\n"
                        "cpu-clock,92.78,90,2,b.cgz\ncpu-clock,7.22,7,2,a.cgz\n");
    struct outcome outcome = run("cganalyze a.cgz absent.cgz");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "absent.cgz");
}

static uint32_t add_event(struct synthetic *trace, const char *name, uint64_t config) {
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = config, .sample_period = 7};
    return synthetic_event(trace, name, attr, EVENT_PROFILED);
}

static void an_event_merges_however_it_is_spelt(void **state) {
    write_stacks("a.cgz", "web;main 5\n");
    struct synthetic *trace = synthetic_create("b.cgz");
    add_event(trace, "task-clock:pppH", PERF_COUNT_SW_TASK_CLOCK);
    add_event(trace, "cpu-clock/freq=9/", PERF_COUNT_SW_CPU_CLOCK);
    add_event(trace, "faults", PERF_COUNT_SW_PAGE_FAULTS);
    for (uint32_t event = 0; event < 3; event++)
        synthetic_sample(trace, (struct synthetic_sample){event, .time = 1, .pid = 1});
    synthetic_finish(trace);
    struct csv rows = csv_parse(run_ok("cganalyze a.cgz b.cgz --format csv"));
    assert_int_equal(csv_sum(&rows, "self", "event", "cpu-clock"), 12);
    assert_int_equal(csv_sum(&rows, "self", "event", "cpu-clock/freq=9/"), 7);
    assert_int_equal(csv_sum(&rows, "self", "event", "faults"), 7);
}

static uint64_t weight_under_heavy(const char *traces) {
    return folded_weight(run_ok("cganalyze --format folded %s", traces), ";main;heavy;hot ");
}

static void both_formats_merge(void **state) {
    skip_without_perf();
    run_ok("cgrec -o ours.cgz split 0.2 && perf record -qg -e cpu-clock:H -o perf.data split 0.2");
    uint64_t ours = weight_under_heavy("ours.cgz"), theirs = weight_under_heavy("perf.data");
    assert_true(ours && theirs);
    assert_int_equal(weight_under_heavy("ours.cgz perf.data"), ours + theirs);
    assert_string_equal(
        run_ok("cganalyze perf.data ours.cgz --format folded | grep -c ';main;heavy;hot '"), "1\n");
    assert_int_equal(weight_under_heavy("perf.data ours.cgz --sort trace | grep '^perf.data;'"),
                     theirs);
    struct csv rows = csv_parse(run_ok("cganalyze diff ours.cgz perf.data --format csv"));
    size_t hot = csv_row(&rows, "symbol", "hot");
    assert_true(csv_number(&rows, hot, "before") > ours &&
                csv_number(&rows, hot, "after") > theirs);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_merge_by_name_and_not_by_id_or_address),
        cmocka_unit_test(an_event_merges_however_it_is_spelt),
        cmocka_unit_test(both_formats_merge),
    };
    return RUN_TESTS(tests);
}
