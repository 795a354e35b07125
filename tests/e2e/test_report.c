// The report view on synthetic traces, whose every number is known.
#include "tests/support/csv.h"
#include "tests/support/stacks.h"

static const char service[] = "web;main;serve;parse;copy 20\n"
                              "web;main;serve;render;copy 15\n"
                              "web;main;serve 15\n"
                              "web;main;log;copy 2\n"
                              "db;main;query;query;query;scan 40\n"
                              "db;main;query 8\n";

static struct csv report(const char *options) {
    return csv_parse(run_ok("cganalyze --format csv %s", options));
}

static const char *below_header(const char *options) {
    return run_ok("cganalyze %s | grep -v '^#'", options);
}

static void entries_are_heaviest_first_with_the_fixed_columns(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(run_ok("cganalyze --format csv -s comm, -s ' sym'"),
                        "event,self_pct,self,samples,comm,symbol\n"
                        "cpu-clock,40.00,40,1,db,scan\n"
                        "cpu-clock,37.00,37,3,web,copy\n"
                        "cpu-clock,15.00,15,1,web,serve\n"
                        "cpu-clock,8.00,8,1,db,query\n");
    assert_contains(
        run_ok("cganalyze --format json --sort pid"),
        "{\"event\":\"cpu-clock\",\"self_pct\":52.00,\"self\":52,\"samples\":4,\"pid\":100}");
}

static void children_count_a_recursive_function_once(void **state) {
    write_stacks("trace.cgz", service);
    struct csv rows = report("--children --sort symbol");
    assert_string_equal(csv_text(&rows, 0, "symbol"), "main");
    assert_int_equal(csv_number(&rows, 0, "children"), 100);
    assert_int_equal(csv_sum(&rows, "children", "symbol", "query"), 48);
    assert_int_equal(csv_sum(&rows, "self", "symbol", "query"), 8);
    rows = report("--children --sort symbol --symbols serve");
    assert_int_equal(rows.rows, 1);
    assert_int_equal(csv_number(&rows, 0, "children"), 50);
}

static uint64_t kept_by(const char *filter) {
    struct csv rows = report(filter);
    uint64_t weight = csv_sum(&rows, "self", nullptr, nullptr);
    assert_int_equal(folded_weight(run_ok("cganalyze --format folded %s", filter), ""), weight);
    return weight;
}

static void every_filter_keeps_its_part(void **state) {
    write_stacks("trace.cgz", service);
    assert_int_equal(kept_by("--comms db"), 48);
    assert_int_equal(kept_by("-p 100"), 52);
    assert_int_equal(kept_by("-t '100, 101'"), 100);
    assert_int_equal(kept_by("-C 1"), 25);
    assert_int_equal(kept_by("--symbols copy,scan"), 77);
    assert_int_equal(kept_by("--dsos '[JIT] tid 101'"), 48);
    assert_int_equal(kept_by("--focus '^se'"), 50);
    assert_int_equal(kept_by("--focus serve --ignore 'parse|render'"), 15);
    assert_int_equal(kept_by("--time 0.1,0.35"), 32);
    assert_contains(run("cganalyze --comms none").err, "nothing passes the filters");
}

static void shares_are_of_all_unless_relative(void **state) {
    write_stacks("trace.cgz", service);
    struct csv rows = report("--comms db --sort symbol");
    assert_string_equal(csv_text(&rows, 0, "self_pct"), "40.00");
    rows = report("--comms db --sort symbol --percentage relative");
    assert_string_equal(csv_text(&rows, 0, "self_pct"), "83.33");
    assert_int_equal(report("--sort symbol --percent-limit 15").rows, 3);
    assert_int_equal(report("--sort symbol --percent-limit 15.01").rows, 2);
    assert_int_equal(report("--sort symbol --top 2").rows, 2);
    rows = report("--sort comm -I 300");
    assert_int_equal(csv_sum(&rows, "self", "time", "0.300000"), 50);
}

static void a_fractal_graph_is_drawn_as_perf_draws_it(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(below_header("--sort comm --comms web -g fractal,5,caller"),
                        "    52.00%  web\n"
                        "            |\n"
                        "            ---main\n"
                        "               |\n"
                        "               |--96.15%--serve\n"
                        "               |          |\n"
                        "               |          |--57.14%--parse\n"
                        "               |          |          copy\n"
                        "               |          |\n"
                        "               |           --42.86%--render\n"
                        "               |                     copy\n"
                        "                --3.85%--[...]\n"
                        "\n");
}

static void other_modes_show_shares_of_the_whole(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(below_header("--sort symbol --symbols copy -g graph,15,callee"),
                        "    37.00%  [.] copy\n"
                        "            |\n"
                        "            |--20.00%--parse\n"
                        "            |          serve\n"
                        "            |          main\n"
                        "            |\n"
                        "             --15.00%--render\n"
                        "                       serve\n"
                        "                       main\n"
                        "\n");
    assert_string_equal(below_header("--sort comm --comms db -g flat,10,caller --max-stack 2"),
                        "    48.00%  db\n"
                        "           40.00%\n"
                        "                query\n"
                        "                scan\n"
                        "\n");
    assert_contains(below_header("--sort comm -g folded,0,caller,function,period"),
                    "\n15 main;serve\n");
    assert_lacks(below_header("--sort comm -g graph,0,1,caller"), "log");
}

static bool shows_rare(const char *stacks, const char *graph) {
    write_stacks("trace.cgz", stacks);
    bool shown = strstr(below_header(arena_format(test_arena(), "-s comm -g %s", graph)), "rare");
    const char *formats[] = {"csv", "folded"};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        assert_int_equal(strstr(run_ok("cganalyze -s comm -g %s --format %s", graph, formats[i]),
                                "rare") != nullptr,
                         shown);
    return shown;
}

static void thresholds_round_up_in_every_mode_and_format(void **state) {
    const char *modes[] = {"fractal", "graph", "flat"};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        assert_false(shows_rare("a;main;rare 3\na;main;other 1",
                                arena_format(test_arena(), "%s,90,caller", modes[i])));
        assert_false(shows_rare("a;main;rare 1\na;main;other 13",
                                arena_format(test_arena(), "%s,10,caller", modes[i])));
        assert_true(shows_rare("a;main;rare 7\na;main;other 93",
                               arena_format(test_arena(), "%s,7,caller", modes[i])));
    }
}

static void pruned_weight_stays_with_its_parent(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(run_ok("cganalyze --format folded -g graph,16"),
                        "db;main;query 8\n"
                        "db;main;query;query;query;scan 40\n"
                        "web;main 2\n"
                        "web;main;serve 30\n"
                        "web;main;serve;parse;copy 20\n");
    struct csv rows = report("--sort comm -g graph,16,caller");
    assert_int_equal(csv_sum(&rows, "self", "path", "main;serve"), 30);
    assert_int_equal(csv_sum(&rows, "self", nullptr, nullptr), 100);
}

static void folded_lines_are_sorted_by_their_bytes(void **state) {
    write_stacks("trace.cgz", "x;f;g 1\nx;f.part;g 2\nx;f 3\nx;f2 4\nx;fa 5\nx;f;g 6\nx-1;f 7\n");
    assert_string_equal(run_ok("cganalyze --format folded"),
                        "x-1;f 7\nx;f 3\nx;f.part;g 2\nx;f2 4\nx;f;g 7\nx;fa 5\n");
}

static void a_hierarchy_adds_up_its_levels(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(below_header("--hierarchy --sort comm,symbol --percent-limit 10 -n"),
                        "    52.00%        4  web\n"
                        "    37.00%        3     copy\n"
                        "    15.00%        1     serve\n"
                        "    48.00%        2  db\n"
                        "    40.00%        1     scan\n");
}

static void the_word_after_g_is_taken_only_if_it_is_a_list(void **state) {
    write_stacks("10.cgz", service);
    assert_contains(run_ok("cganalyze -g 10.cgz"), "---main");
    assert_lacks(run_ok("cganalyze -g none 10.cgz"), "main");
    assert_lacks(run_ok("cganalyze 10.cgz -s comm -g 10"), "log");
    assert_contains(run("cganalyze 10.cgz -g fractl,10").err, "did you mean 'fractal'?");
}

static char *on_a_terminal(const char *command) {
    skip_without_program("script");
    return run_ok("TERM=xterm script -qec 'stty cols 40; %s' /dev/null", command);
}

static void a_terminal_gets_colour_a_pager_and_rows_that_fit(void **state) {
    write_stacks("trace.cgz", "web;a_function_with_a_name_far_too_long_for_the_row 1");
    assert_contains(on_a_terminal("cganalyze -s sym --stdio"),
                    "\033[31m100.00%\033[m  [.] a_function_with_a_name..\r\n");
    assert_contains(on_a_terminal("PAGER=\"sed s/^/paged:/\" cganalyze"), "paged:# trace.cgz");
    assert_lacks(on_a_terminal("PAGER=\"sed s/^/paged:/\" cganalyze --stdio"), "paged:");
    assert_lacks(on_a_terminal("NO_COLOR=1 cganalyze --stdio"), "\033[31m");
    assert_contains(run_ok("PAGER=false cganalyze"), "far_too_long_for_the_row\n");
}

static void the_habits_of_perf_users_work(void **state) {
    write_stacks("trace.cgz", service);
    assert_string_equal(run_ok("cganalyze report -i trace.cgz -f -c db --sort overhead,sym"),
                        run_ok("cganalyze --comms db --sort symbol"));
    assert_string_equal(
        run_ok("cganalyze --call-graph=graph,0.5,caller,function,percent --children"),
        run_ok("cganalyze -g graph --children"));
    assert_contains(run("cganalyze -c none").err, "nothing passes the filters");
    assert_string_equal(run("cganalyze -q -c none").err, "");
}

static void a_long_name_finds_the_thread_that_the_kernel_cut_it_for(void **state) {
    write_stacks("trace.cgz", "systemd-journal;main 3\nsystemd;main 4");
    struct csv rows = report("--comms systemd-journald");
    assert_int_equal(csv_sum(&rows, "self", nullptr, nullptr), 3);
}

static void no_name_turns_a_sample_into_a_comment_or_a_frame(void **state) {
    write_stacks("trace.cgz", "# one;main 1\n two;main 1");
    assert_string_equal(run_ok("cganalyze script | grep -o '^[^\t]*[eo] '"),
                        "\\x23 one \n\\x20two \n");
}

static void expect_refusal(const char *arguments, int status, const char *cause) {
    struct outcome outcome = run("cganalyze %s", arguments);
    assert_contains(outcome.err, cause);
    assert_int_equal(outcome.status, status);
    assert_string_equal(strchr(outcome.err, '\n'), "\n");
    assert_string_equal(outcome.out, "");
}

static void bad_input_gets_one_line_and_its_status(void **state) {
    write_stacks("trace.cgz", service);
    run_ok(": > empty; echo 'not a trace, but long enough to have a header' > foreign; echo old > "
           "kept");
    expect_refusal("absent.cgz -o kept", 1, "absent.cgz: cannot open it: No such file");
    expect_refusal("empty", 1, "empty");
    expect_refusal("foreign", 1, "neither a .cgz");
    expect_refusal("--sort symbl", 2, "unknown sort key 'symbl'; did you mean 'symbol'?");
    expect_refusal("--childern", 2, "did you mean '--children'?");
    expect_refusal("reprot", 2, "did you mean 'report'?");
    expect_refusal("--sort", 2, "--sort needs a value");
    expect_refusal("--focus '('", 2, "not a regular expression");
    expect_refusal("-p 100,x", 2, "'x' is not a whole number");
    expect_refusal("-p 100,7", 1, "no process 7");
    expect_refusal("-e cycles", 1, "only of cpu-clock");
    expect_refusal("--time 5,6", 1, "outside the trace");
    expect_refusal("info --format folded", 2, "has no folded format");
    expect_refusal("-o trace.cgz", 2, "would overwrite the trace");
    expect_refusal("-o /dev/full", 1, "No space left");
    assert_contains(run("ulimit -f 1; cganalyze --format html -o page.html").err, "too large");
    assert_string_equal(run_ok("cat kept"), "old\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_heaviest_first_with_the_fixed_columns),
        cmocka_unit_test(children_count_a_recursive_function_once),
        cmocka_unit_test(every_filter_keeps_its_part),
        cmocka_unit_test(shares_are_of_all_unless_relative),
        cmocka_unit_test(a_fractal_graph_is_drawn_as_perf_draws_it),
        cmocka_unit_test(other_modes_show_shares_of_the_whole),
        cmocka_unit_test(thresholds_round_up_in_every_mode_and_format),
        cmocka_unit_test(pruned_weight_stays_with_its_parent),
        cmocka_unit_test(folded_lines_are_sorted_by_their_bytes),
        cmocka_unit_test(a_hierarchy_adds_up_its_levels),
        cmocka_unit_test(the_word_after_g_is_taken_only_if_it_is_a_list),
        cmocka_unit_test(a_terminal_gets_colour_a_pager_and_rows_that_fit),
        cmocka_unit_test(the_habits_of_perf_users_work),
        cmocka_unit_test(a_long_name_finds_the_thread_that_the_kernel_cut_it_for),
        cmocka_unit_test(no_name_turns_a_sample_into_a_comment_or_a_frame),
        cmocka_unit_test(bad_input_gets_one_line_and_its_status),
    };
    return RUN_TESTS(tests);
}
