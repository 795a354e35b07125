// The page, driven by mouse and keyboard in a browser.
#include "tests/support/csv.h"
#include "tests/support/page.h"
#include "tests/support/stacks.h"

static const char service[] = "web;main;serve;copy 300\n"
                              "web;main;serve 100\n"
                              "web;main;parse;parse;copy 150\n"
                              "web;main;parse;parse;parse 50\n"
                              "db;main;query;scan 350\n"
                              "db;main;query;copy 50\n";

#define WHOLE_GRAPH                                                                                \
    "all 100\n"                                                                                    \
    "web 60, db 40\n"                                                                              \
    "main 60, main 40\n"                                                                           \
    "serve 40, parse 20, query 40\n"                                                               \
    "copy 30, parse 20, scan 35, copy 5\n"                                                         \
    "copy 15, parse 5\n"

#define ZOOMED_GRAPH "all 100\nweb 100\nmain 100\nserve 100\ncopy 75\n"

static void it_opens_with_the_graph_and_the_top_functions(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(
        browse("\"$PWD/trace.cgz\"", "await print('h1'); await print('#totals');"
                                     "await printGraph(); await print('tbody');"
                                     "await hover('serve'); await print('#tooltip');"
                                     "await click('Total'); await print('tbody tr');"),
        "trace.cgz\n"
        "1.00 µs of cpu-clock in 6 samples\n" WHOLE_GRAPH "50.00% 500 ns 50.00% 500 ns copy [JIT]\n"
        "35.00% 350 ns 35.00% 350 ns scan [JIT]\n"
        "10.00% 100 ns 40.00% 400 ns serve [JIT]\n"
        "5.00% 50 ns 20.00% 200 ns parse [JIT]\n"
        "0.00% 0 ns 100.00% 1.00 µs main [JIT]\n"
        "0.00% 0 ns 40.00% 400 ns query [JIT]\n"
        "serve\n[JIT]\n400 ns · 40.00% of all · 66.67% of its parent\n"
        "0.00% 0 ns 100.00% 1.00 µs main [JIT]\n");
}

static void a_zoom_narrows_the_functions_and_is_in_the_address(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(
        browse("", "await zoom('serve'); await printGraph(); await print('tbody tr');"
                   "await back(); await printGraph();"
                   "await zoom('serve'); await reload(); await printGraph();"
                   "await click('Reset zoom'); await printGraph();"),
        ZOOMED_GRAPH
        "75.00% 300 ns 75.00% 300 ns copy [JIT]\n" WHOLE_GRAPH ZOOMED_GRAPH WHOLE_GRAPH);
}

static void the_keyboard_zooms_too(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(
        browse("",
               "await evaluate('byId(`viewport`).focus()');"
               "await press('ArrowUp', 'ArrowUp', 'ArrowUp', 'ArrowRight', 'ArrowLeft', 'Enter');"
               "await printGraph(); await press('Escape'); await printGraph();"),
        ZOOMED_GRAPH WHOLE_GRAPH);
}

static void inverting_merges_the_callers_of_a_function(void **state) {
    write_stacks("trace.cgz", service);
    char *seen = browse("", "await click('Invert'); await printGraph(); await zoom('copy');"
                            "await click('Total'); await print('tbody');"
                            "await press('i'); await printGraph();");
    assert_contains(seen, "all 100\n"
                          "copy 50, scan 35, serve 10, parse 5\n"
                          "serve 30, parse 15, query 5, query 35, main 10, parse 5\n"
                          "main 30, parse 15, main 5, main 35, web 10, parse 5\n"
                          "web 30, main 15, db 5, db 35, main 5\n"
                          "web 15, web 5\n");
    assert_contains(seen, "30.00% 150 ns parse");
    assert_lacks(seen, "scan [JIT]");
    assert_contains(seen, WHOLE_GRAPH);
}

static void a_search_paints_its_matches_and_counts_each_stack_once(void **state) {
    write_stacks("trace.cgz", service);
    write_stacks("names.cgz", "app;operator() 1\napp;Vector<T*>::at[ 1\napp;other 2\n");
    assert_string_equal(
        browse(
            "",
            "await press('/', ...'parse|copy'); await print('#matches');"
            "console.log(await paintOf('parse'), await paintOf('scan') === await paintOf('copy'));"
            "await press('Escape'); await click('query'); await print('#matches');"
            "await print('tbody');"),
        "55.00% matched\n245,126,230,255 false\n40.00% matched\n"
        "0.00% 0 ns 40.00% 400 ns query [JIT]\n");
    assert_string_equal(browse("names.cgz", "await press('/', ...'vector<t*>::at[');"
                                            "await print('#matches');"),
                        "25.00% matched\n");
}

static void options_shape_the_graph_as_they_do_folded_lines(void **state) {
    write_stacks("trace.cgz", service);
    write_stacks("other.cgz", "db;main;query;scan 600\n");
    assert_string_equal(browse("trace.cgz other.cgz --sort trace --comms db --percent-limit 5",
                               "await print('#totals'); await printGraph();"),
                        "1.00 µs of cpu-clock in 3 samples · the filters keep 62.50% of all\n"
                        "all 100\nother.cgz 60, trace.cgz 40\ndb 60, db 40\nmain 60, main 40\n"
                        "query 60, query 40\nscan 60, scan 35\n");
    assert_contains(browse("--comms nobody", "await press('i'); await print('#notes');"),
                    "nothing passes the filters");
}

static void each_event_is_a_position_of_the_switch(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    struct perf_event_attr faults = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS, .sample_period = 7000};
    synthetic_event(trace, "page-faults", faults, EVENT_PROFILED);
    for (uint32_t event = 0; event < 2; event++)
        synthetic_sample(trace, (struct synthetic_sample){event, .time = 1, .pid = 1, .period = 5});
    synthetic_finish(trace);
    assert_string_equal(
        browse("", "await print('#totals'); await click('page-faults'); await print('#totals');"),
        "5 ns of cpu-clock in 1 sample\n7,000 events of page-faults in 1 sample\n");
}

static void a_stack_taller_than_any_canvas_is_drawn_at_both_ends(void **state) {
    CLEANUP(buffer_deinit) struct buffer stack = {};
    buffer_append_string(&stack, "app;main");
    for (int depth = 0; depth < 4000; depth++)
        buffer_append_string(&stack, ";descend");
    buffer_append_string(&stack, ";bottom 5\n");
    write_stacks("trace.cgz", buffer_string(&stack));
    assert_string_equal(browse("", "await click('Total'); await press('/', ...'main|bottom');"
                                   "console.log(await paintOf('main'), await paintOf('bottom'));"
                                   "await zoom('bottom'); await print('#scope');"),
                        "245,126,230,255 245,126,230,255\nin the 5 ns that pass through bottom\n");
}

static void a_trace_without_sampled_events_gives_an_empty_page(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    synthetic_event(trace, "dummy", dummy, 0);
    synthetic_finish(trace);
    assert_contains(browse("", "await print('#notes');"), "nothing to weigh");
}

static void a_damaged_trace_says_so_on_the_page(void **state) {
    write_stacks("trace.cgz", service);
    run_ok("truncate -s -9 trace.cgz");
    assert_contains(browse("|| [ $? = 3 ]", "await print('#notes');"), "trace.cgz");
}

static void a_large_page_is_the_same_for_any_number_of_workers(void **state) {
    write_random_stacks("trace.cgz", 30000);
    run_ok("cmp <(cganalyze --format html -j 1) <(cganalyze --format html -j 7)");
    run_ok("cmp <(cganalyze --format html -g 1 -j 1) <(cganalyze --format html -g 1 -j 7)");
    struct csv rows = csv_parse(run_ok("cganalyze --children --sort symbol --format csv"));
    size_t row = csv_row(&rows, "symbol", "function123");
    const char *expected =
        arena_format(test_arena(), "%s%% %s ns %s%% ", csv_text(&rows, row, "self_pct"),
                     csv_text(&rows, row, "self"), csv_text(&rows, row, "children_pct"));
    assert_contains(browse("", "await press('/', ...'function123'); await print('tbody');"),
                    expected);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_opens_with_the_graph_and_the_top_functions),
        cmocka_unit_test(a_zoom_narrows_the_functions_and_is_in_the_address),
        cmocka_unit_test(the_keyboard_zooms_too),
        cmocka_unit_test(inverting_merges_the_callers_of_a_function),
        cmocka_unit_test(a_search_paints_its_matches_and_counts_each_stack_once),
        cmocka_unit_test(options_shape_the_graph_as_they_do_folded_lines),
        cmocka_unit_test(each_event_is_a_position_of_the_switch),
        cmocka_unit_test(a_stack_taller_than_any_canvas_is_drawn_at_both_ends),
        cmocka_unit_test(a_trace_without_sampled_events_gives_an_empty_page),
        cmocka_unit_test(a_damaged_trace_says_so_on_the_page),
        cmocka_unit_test(a_large_page_is_the_same_for_any_number_of_workers),
    };
    return RUN_TESTS(tests);
}
