// cganalyze on each form of recording that the perf at hand can make, and on some that it cannot.
#include "tests/support/csv.h"
#include "tests/support/example_perf_data.h"
#include "tests/support/perf_report.h"
#include "tests/support/trace_checks.h"

#define LOAD "sh -c 'split 0.1 & faults; wait' >/dev/null"

static void record_or_skip(const char *options) {
    skip_without_program("perf");
    skip_unless(arena_format(test_arena(), "perf cannot record with %s here", options),
                arena_format(test_arena(),
                             "rm -rf perf.data; perf record -q --no-bpf-event -N %s -- " LOAD,
                             options));
}

static void compressed(void **state) {
    record_or_skip("-z -g -e cpu-clock:u,page-faults:u");
    assert_agrees_with_perf("perf.data");
}

static void a_directory_of_threads(void **state) {
    record_or_skip("--threads -e cpu-clock:u");
    assert_agrees_with_perf("perf.data");
    record_or_skip("--threads -z -e cpu-clock:u");
    assert_agrees_with_perf("perf.data");
    assert_string_equal(run_ok("cganalyze perf.data/data --format folded"),
                        run_ok("cganalyze perf.data --format folded"));
}

static void a_leader_that_samples_for_its_group(void **state) {
    skip_without_program("perf");
    skip_unless("perf cannot record a group here",
                "perf record -q --no-bpf-event -N -i -e '{cpu-clock,page-faults}:Su' -o group.data "
                "split 0.1");
    assert_agrees_with_perf("group.data");
}

static void without_times_the_order_of_the_file_holds(void **state) {
    skip_without_program("perf");
    skip_unless("perf cannot record here",
                "perf record -q --no-bpf-event -N --per-thread -e page-faults:u -c 1 -o order.data "
                "sh -c 'exec env split 0.01'");
    assert_agrees_with_perf("order.data");
}

static void perfs_cache_names_a_deleted_program(void **state) {
    skip_without_program("perf");
    skip_unless("perf cannot record here",
                "cp \"$(command -v split)\" gone && HOME=$PWD perf record -q --no-bpf-event "
                "-e cpu-clock:u -o gone.data ./gone 0.05");
    assert_contains(run_ok("rm gone; HOME=$PWD cganalyze gone.data"), "[.] hot");
    assert_lacks(run_ok("HOME=/nowhere cganalyze gone.data"), "[.] hot");
}

static void a_field_that_was_not_recorded_is_noted(void **state) {
    record_or_skip("-e cpu-clock:u");
    assert_contains(run("cganalyze perf.data --sort cpu").err, "perf record --sample-cpu");
    assert_contains(run("cganalyze perf.data --sort pod").err, "perf record --all-cgroups");
}

static void straight_from_a_pipe(void **state) {
    skip_without_program("perf");
    skip_unless("perf cannot record here",
                "perf record -q --no-bpf-event -e cpu-clock:u -o - true >probe.data");
    const char *piped =
        run_ok("perf record -q --no-bpf-event -e cpu-clock:u -o - -- split 0.1 | tee saved.data | "
               "cganalyze - --format folded");
    assert_contains(piped, "split;hot ");
    assert_string_equal(piped, run_ok("cganalyze saved.data --format folded"));
    assert_agrees_with_perf("saved.data");
}

static void a_killed_recorder_gives_status_3(void **state) {
    skip_without_program("perf");
    skip_unless("perf cannot record here",
                "perf record -q --no-bpf-event -N -e cpu-clock:u -o probe.data true");
    // The workload is perf's child, and kills it once samples have reached the file.
    run("perf record -q --no-bpf-event -m 2 -e cpu-clock:u -o killed.data -- sh -c "
        "'for i in $(seq 100); do split 0.1; [ $(stat -c %%s killed.data) -lt 40000 ] || break; "
        "done; kill -9 $PPID'");
    struct outcome outcome = run("cganalyze killed.data --sort comm --format csv");
    assert_int_equal(outcome.status, 3);
    assert_contains(outcome.err, "the recorder was killed");
    struct csv csv = csv_parse(outcome.out);
    assert_true(csv_sum(&csv, "samples", "comm", "split") > 100);
}

static void simpleperf_brings_its_own_symbols(void **state) {
    for (int protobuf = 0; protobuf < 2; protobuf++) {
        struct emitter symbols = {};
        emit_simpleperf_symbols(&symbols, protobuf);
        struct example_form form = {4};
        form.symbols[protobuf] = buffer_span(&symbols.out);
        AUTO_BUFFER file = {};
        example_perf_data(form, &file);
        buffer_deinit(&symbols.out);
        save_bytes("android.data", buffer_span(&file));
        struct csv csv = csv_parse(run_ok("cganalyze android.data -e first --format csv"));
        assert_int_equal(csv_sum(&csv, "self", "symbol", "stored_name"), 4 * EXAMPLE_PERIOD);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed),
        cmocka_unit_test(a_directory_of_threads),
        cmocka_unit_test(a_leader_that_samples_for_its_group),
        cmocka_unit_test(without_times_the_order_of_the_file_holds),
        cmocka_unit_test(perfs_cache_names_a_deleted_program),
        cmocka_unit_test(a_field_that_was_not_recorded_is_noted),
        cmocka_unit_test(straight_from_a_pipe),
        cmocka_unit_test(a_killed_recorder_gives_status_3),
        cmocka_unit_test(simpleperf_brings_its_own_symbols),
    };
    return RUN_TESTS(tests);
}
