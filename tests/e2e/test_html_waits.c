// The page of a trace with switches: off-CPU and wall time, cgroups and neighbours.
#include "tests/support/csv.h"
#include "tests/support/host.h"
#include "tests/support/page.h"
#include "tests/support/shop.h"

static void the_switch_weighs_samples_waits_or_both(void **state) {
    write_shop("trace.cgz", 1);
    char *seen = browse("-U", "await print('#totals'); await click('Off-CPU');"
                              "await print('#totals'); await printGraph();"
                              "await hover('lock'); await print('#tooltip');"
                              "await zoom('db'); await click('Wall'); await print('#totals');"
                              "await printGraph(); await click('blocked'); await print('#scope');");
    assert_contains(seen, " of cpu-clock in 3 samples\n333 ms, summed over threads\n"
                          "all 100\nstuck 30, kworker 29, db 21, web 20\n");
    assert_contains(seen, "32.0 ms · 9.61% of all · 86.49% of its parent\n");
    assert_contains(seen, "30.0 ms blocked\n");
    assert_contains(seen, "2.00 ms waiting for a CPU\n");
    assert_contains(seen, "400 ms, summed over threads\nall 100\ndb 100\nmain 100\n"
                          "commit 50, nap 50\nin the 50.0 ms that pass through db\n");
}

static void it_opens_at_the_weight_that_was_asked_for(void **state) {
    write_shop("trace.cgz", 1);
    const char *steps = "await print('#measures [aria-pressed=true]'); await print('#totals');";
    assert_string_equal(browse("--off-cpu --state uninterruptible", steps),
                        "Off-CPU\n20.0 ms, summed over threads\n");
    assert_contains(browse("--wall -p 20 --sort state", steps),
                    "Wall\n100 ms, summed over threads");
    assert_lacks(run_ok("cganalyze --format html -e cpu-clock"), "\"event\":\"wall\"");
}

static void cgroups_are_a_tree_and_neighbours_are_named(void **state) {
    write_shop("trace.cgz", 1);
    assert_string_equal(browse("",
                               "await print('#cgroups tbody'); await click('▾/');"
                               "await print('#cgroups tbody'); await print('#neighbours tbody');"),
                        "33.50% 67.0 ms 0.67 9.00 ms – 6 ▾/\n"
                        "14.50% 29.0 ms 0.29 1.00 ms – 2 db\n"
                        "66.50% 133 ms 1.33 – – 2 [idle]\n"
                        "33.50% 67.0 ms 0.67 9.00 ms – 6 ▸/\n"
                        "66.50% 133 ms 1.33 – – 2 [idle]\n"
                        "/ 8.00 ms 75.00% 6.00 ms [self] its own threads\n"
                        " 25.00% 2.00 ms [idle] a CPU that had yet to wake up\n"
                        "/db 1.00 ms 100.00% 1.00 ms [idle] a CPU that had yet to wake up\n");
}

static void a_busy_host_has_the_totals_of_the_report_for_any_number_of_workers(void **state) {
    struct host_shape shape = {8, 400, 200, {3, 100, 50}, .turns = 1000, .turns_per_flush = 100};
    write_host("trace.cgz", &shape);
    run_ok("cmp <(cganalyze --format html -j 1) <(cganalyze --format html -j 7)");
    const char *expected = "";
    static const char *const weights[] = {"", "--off-cpu", "--wall"};
    for (size_t i = 0; i < ARRAY_SIZE(weights); i++)
        expected = arena_format(test_arena(), "%s%llu\n", expected,
                                (unsigned long long)folded_weight(
                                    run_ok("cganalyze --format folded %s", weights[i]), ""));
    assert_string_equal(browse("", "for (const title of ['On-CPU', 'Off-CPU', 'Wall']) {"
                                   "  await click(title); await press('i');"
                                   "  console.log(await evaluate('String(app.root().weight)'));"
                                   "}"),
                        expected);
}

// The accounts share the page's one pass, which must not change them.
static void a_busy_host_has_the_accounts_of_the_views(void **state) {
    struct host_shape shape = {8, 400, 200, {3, 100, 50}, .turns = 1000, .turns_per_flush = 100};
    write_host("trace.cgz", &shape);
    struct csv cgroups = csv_parse(run_ok("cganalyze cgroups --format csv"));
    struct csv neighbours = csv_parse(run_ok("cganalyze neighbours --format csv"));
    assert_string_equal(
        browse("", "console.log(await evaluate('{ const [[top]] = readSections(`cgroups`);"
                   "const [[worst]] = readSections(`neighbours`);"
                   "const rows = document.querySelectorAll(`#cgroups tbody tr`).length;"
                   "return [top.cpu, top.runnable, top.throttled, worst.wait, rows].join(); }'));"),
        arena_format(test_arena(), "%s,%s,%s,%s,30\n", csv_text(&cgroups, 0, "cpu_ns"),
                     csv_text(&cgroups, 0, "runnable_ns"), csv_text(&cgroups, 0, "throttled_ns"),
                     csv_text(&neighbours, 0, "wait_ns")));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_switch_weighs_samples_waits_or_both),
        cmocka_unit_test(it_opens_at_the_weight_that_was_asked_for),
        cmocka_unit_test(cgroups_are_a_tree_and_neighbours_are_named),
        cmocka_unit_test(a_busy_host_has_the_totals_of_the_report_for_any_number_of_workers),
        cmocka_unit_test(a_busy_host_has_the_accounts_of_the_views),
    };
    return RUN_TESTS(tests);
}
