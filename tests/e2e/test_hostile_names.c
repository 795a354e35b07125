// Every name that a trace can hold stays text, in every view and format. Two traces differ only in
// one name, which they give to everything, and all results must have the same structure.
#include "tests/support/csv.h"
#include "tests/support/machine_code.h"
#include "tests/support/page.h"
#include "tests/support/schedule.h"
#include "tests/support/view_calls.h"

#define MARK "Zq"
// Each has one /, so that as paths they are as deep. A JIT map keeps a name up to its newline.
#define TAME_NAME "a" MARK "-tame/" MARK
#define MARKUP "=" MARK ";</script>" MARK "<!--<img src=x onerror=alert(1)>\",'"
#define WILD_NAME MARKUP "\033[2J\xff\xe2\x80\xae\r\n 7"
#define WILD_NAME_SHOWN MARKUP "\\x1b[2J\\xff\\xe2\\x80\\xae\\x0d\\x0a 7"

#define NAMED_CGROUP 7
#define JIT_PID 77

static const char *const more_calls[] = {
    "--sort trace,comm,dso,symbol,srcline,srcfile,cgroup,container,pod -g",
    "--sort trace,comm,dso,symbol,srcline,srcfile,cgroup,container,pod -g --format csv",
    "--sort trace,cgroup -g srcline --format folded",
    "--off-cpu --sort waker,caller --format csv",
    "neighbours --sort comm",
    "stat --sort cgroup",
};

// Its file, its function, its source file and a line of that all have the name.
static struct program build_program() {
    run_ok("mkdir -p \"$(dirname \"./$NAME\")\" && "
           "printf 'int main(void) { return 0; } /* %%s */\\n' \"${NAME//[$'\\r\\n']}\" > "
           "\"$NAME.c\" && "
           "cc -g -Wl,--build-id \"./$NAME.c\" -o program && "
           "objcopy --redefine-sym \"main=$NAME\" program \"./$NAME\"");
    struct program program = program_read("program");
    program.mapping.path =
        arena_format(test_arena(), "%s/%s", run_ok("printf %%s \"$PWD\""), getenv("NAME"));
    return program;
}

static void add_samples(struct synthetic *trace, const char *name) {
    struct program program = build_program();
    synthetic_program(trace, &program);
    uint64_t code = run_time_address(&program, vaddr_of("program", "main"));
    synthetic_comm(trace, 0, JIT_PID, JIT_PID, name);
    synthetic_functions(trace, JIT_PID, (const char *const[]){name, nullptr});
    const uint64_t places[][2] = {{JIT_PID, SYNTHETIC_FUNCTION(0)}, {CODE_PID, code}};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++)
        synthetic_sample(trace,
                         (struct synthetic_sample){
                             .cpu = 1,
                             .time = schedule_time(10.0 + (double)i),
                             .pid = (uint32_t)places[i][0],
                             .ip = places[i][1],
                             .period = NS_PER_MS * (i + 1),
                             .chain = WORDS(PERF_CONTEXT_USER, places[i][1], places[i][1] + 1),
                             .cgroup = NAMED_CGROUP});
}

// The trace is "$NAME.cgz".
static void write_trace(const char *name) {
    setenv("NAME", name, true);
    struct schedule *schedule =
        schedule_create("made.cgz", (struct schedule_host){SCHEDULE_CPUS, 100});
    struct synthetic *trace = schedule_trace(schedule);
    const char *cgroup = arena_format(test_arena(), "/lxc.payload.%s", name);
    synthetic_sideband(trace,
                       (struct sideband){PERF_RECORD_CGROUP, .cgroup = {NAMED_CGROUP, cgroup}});
    static const char *const properties[] = {"hostname", "kernel", "command", "left_out"};
    for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
        synthetic_property(trace, properties[i], name);
    synthetic_property(trace, name, name);
    schedule_task(schedule, (struct schedule_task){10, name, 'R', .cgroup = NAMED_CGROUP});
    schedule_task(schedule, (struct schedule_task){20, name, 'R'});
    // Without its start, whose ; would part the frames here.
    const char *stack = arena_format(test_arena(), "main;%s", name + strlen("=" MARK ";"));
    schedule_switch(schedule, 0, -1, 'R', nullptr, 10);
    schedule_switch(schedule, 0, 10, 'S', stack, 20);
    schedule_wake(schedule, 0, 20, stack, 10);
    schedule_switch(schedule, 0, 40, 'R', stack, 10);
    add_samples(trace, name);
    schedule_finish(schedule);
    run_ok("mv made.cgz \"$NAME.cgz\"");
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static struct outcome analyze(const char *call, const char *name) {
    setenv("NAME", name, true);
    struct outcome outcome = run("cganalyze %s \"$NAME.cgz\" %s -o result && %s result", call,
                                 strncmp(call, "diff", 4) ? "" : "\"$NAME.cgz\"",
                                 strstr(call, "pprof") ? "go tool pprof -raw" : "cat");
    if (outcome.status)
        fail_msg("%s: %s", call, outcome.err);
    return outcome;
}

static void check_lines(const char *call, const char *wild, const char *tame) {
    if (count_of(wild, "\n") != count_of(tame, "\n") || strpbrk(wild, "\033\r\xff") ||
        strstr(wild, "\x80\xae"))
        fail_msg("%s: a name is not text in:\n%s", call, wild);
}

static void check_cells(const char *wild, const char *tame) {
    struct csv rows = csv_parse(wild);
    assert_int_equal(rows.columns, csv_parse(tame).columns);
    for (size_t i = 0; i < (rows.rows + 1) * rows.columns; i++)
        assert_int_not_equal(rows.cells[i][0], '=');
}

// Returns whether the result has the name.
static bool check_call(const char *call) {
    struct outcome tame = analyze(call, TAME_NAME), wild = analyze(call, WILD_NAME);
    check_lines(call, wild.out, tame.out);
    check_lines(call, wild.err, tame.err);
    assert_int_equal(!strstr(wild.out, MARK), !strstr(tame.out, MARK));
    if (strstr(call, "format csv"))
        check_cells(wild.out, tame.out);
    if (strstr(call, "format folded"))
        assert_int_equal(count_of(wild.out, ";"), count_of(tame.out, ";"));
    if (strstr(call, "format json") || strstr(call, "format timeline"))
        run_ok("node -e 'JSON.parse(fs.readFileSync(\"result\", \"utf8\"))'");
    if (strstr(call, "format html"))
        assert_int_equal(count_of(wild.out, "<"), count_of(tame.out, "<"));
    return strstr(wild.out, MARK);
}

static void every_result_keeps_its_structure(void **state) {
    skip_without_program("node");
    skip_unless("go tool pprof is not installed", "go tool -n pprof");
    write_trace(TAME_NAME);
    write_trace(WILD_NAME);
    size_t with_name = 0;
    vector_for_each (call, view_calls())
        with_name += check_call(*call);
    assert_true(with_name > view_calls()->count * 3 / 4);
    for (size_t i = 0; i < ARRAY_SIZE(more_calls); i++)
        assert_true(check_call(more_calls[i]));
}

static void json_gives_the_name_back(void **state) {
    skip_without_program("node");
    write_trace(WILD_NAME);
    run_ok("cganalyze \"$NAME.cgz\" --format json --sort symbol -o result");
    assert_string_equal(run_ok("node -e 'process.stdout.write(JSON.parse(fs.readFileSync(0))[0]"
                               ".symbol.replace(\"\\\\xff\", \"\"))' < result"),
                        run_ok("printf %%s \"$NAME\" | LC_ALL=C tr -d '\\377'"));
}

static void the_page_shows_the_name_and_runs_none_of_it(void **state) {
    write_trace(WILD_NAME);
    char *seen = browse("\"$NAME.cgz\"", "const name = await evaluate('byId(`functions`)"
                                         ".querySelector(`td.name`).textContent');"
                                         "await click(name); await zoom(name); await hover(name);"
                                         "await reload(); await print('#matches');"
                                         "await print('#facts'); await print('#scope');"
                                         "await print('#neighbours tbody');"
                                         "console.log(await evaluate('document.images.length'));");
    assert_contains(seen, "100.00% matched\n");
    assert_contains(seen, " · " WILD_NAME_SHOWN " · ");
    assert_contains(seen, "pass through " WILD_NAME_SHOWN "\n");
    assert_contains(seen, "\n0\n");
    assert_null(strpbrk(seen, "\033\r"));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_result_keeps_its_structure),
        cmocka_unit_test(json_gives_the_name_back),
        cmocka_unit_test(the_page_shows_the_name_and_runs_none_of_it),
    };
    return RUN_TESTS(tests);
}
