#include <capstone/capstone.h>
#include <dlfcn.h>
#include <unistd.h>

#include "tests/support/csv.h"
#include "tests/support/machine_code.h"
#include "tests/support/view_calls.h"

static const char *const arches[] = {"x86_64", "aarch64"};

static struct {
    unsigned functions;
    unsigned after_output_began;
} disassembled;

// Takes the place of Capstone's, for the views that run in this process.
cs_err cs_open(cs_arch arch, cs_mode mode, csh *handle) {
    typeof(&cs_open) real = dlsym(RTLD_NEXT, "cs_open");
    disassembled.functions++;
    disassembled.after_output_began += access("result", F_OK) == 0;
    return real(arch, mode, handle);
}

static struct synthetic *begin_trace(const struct program *program) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    synthetic_program(trace, program);
    return trace;
}

static void add_sample(struct synthetic *trace, const struct program *program, uint64_t vaddr,
                       uint64_t weight) {
    synthetic_sample(trace, (struct synthetic_sample){.time = NS_PER_SECOND,
                                                      .pid = CODE_PID,
                                                      .ip = run_time_address(program, vaddr),
                                                      .period = weight});
}

// `mixed` has 75 on its first instruction and 25 on its last. `helper` has 20, and `hot` 5.
static struct program write_trace(const char *arch) {
    struct program program = build_loops(arch);
    struct dumped_function mixed = dump_function("loops", "mixed");
    struct synthetic *trace = begin_trace(&program);
    add_sample(trace, &program, mixed.addresses[0], 70);
    add_sample(trace, &program, mixed.addresses[0], 5);
    add_sample(trace, &program, mixed.addresses[mixed.count - 1], 25);
    add_sample(trace, &program, vaddr_of("loops", "helper"), 20);
    add_sample(trace, &program, vaddr_of("loops", "hot"), 5);
    synthetic_finish(trace);
    return program;
}

static void instructions_and_lines_are_those_of_llvm(void **state) {
    for (size_t arch = 0; arch < ARRAY_SIZE(arches); arch++) {
        write_trace(arches[arch]);
        struct dumped_function mixed = dump_function("loops", "mixed");
        struct csv rows = csv_parse(run_ok("cganalyze annotate --symbols mixed --format csv"));
        assert_int_equal(rows.rows, mixed.count);
        for (size_t i = 0; i < rows.rows; i++)
            assert_int_equal(strtoull(csv_text(&rows, i, "address"), nullptr, 16),
                             mixed.addresses[i]);
        assert_string_equal(csv_text(&rows, 0, "self_pct"), "75.00");
        assert_int_equal(csv_number(&rows, 0, "samples"), 2);
        assert_int_equal(csv_number(&rows, rows.rows - 1, "self"), 25);
        assert_contains(csv_text(&rows, rows.rows - 1, "instruction"), "ret");
        assert_int_equal(csv_sum(&rows, "self", "symbol", "mixed"), 100);

        char *lines = run_ok("cganalyze annotate --symbols mixed --format csv | tail -n +2 | "
                             "cut -d, -f2 | llvm-addr2line -s -e loops");
        for (size_t i = 0; i < rows.rows; i++)
            assert_string_equal(csv_text(&rows, i, "srcline"), strsep(&lines, "\n"));
    }
}

static void inlined_code_is_marked_and_calls_are_named(void **state) {
    for (size_t arch = 0; arch < ARRAY_SIZE(arches); arch++) {
        write_trace(arches[arch]);
        char *text = run_ok("cganalyze annotate --symbols mixed --no-fold");
        assert_contains(text, "== mixed in loops: 80.00% of cpu-clock, 3 samples\n");
        assert_contains(text,
                        "loops.c:9  sink = sink * 31 + value;  [inlined stir, from loops.c:17]");
        assert_contains(text, " <helper>\n");
        assert_lacks(text, "folded");
        char *json = run_ok("cganalyze annotate --symbols mixed --format json");
        assert_contains(json, "\"stir\"");
        assert_contains(json, "helper>\"");
    }
}

static void cold_stretches_are_folded(void **state) {
    write_trace("x86_64");
    char *text = run_ok("cganalyze annotate --symbols mixed");
    assert_contains(text, "instructions folded)");
    assert_lacks(text, "sink += 3");
    const char *count = "awk '/ folded/ { gsub(/[^0-9]/, \"\"); all += $0; next } "
                        "/^[ .%0-9>]+ [0-9a-f]+   / { all++ } END { print all }'";
    assert_int_equal(strtoull(run_ok("cganalyze annotate -S mixed | %s", count), nullptr, 10),
                     dump_function("loops", "mixed").count);
}

static void the_hottest_functions_are_the_default(void **state) {
    write_trace("x86_64");
    const char *names = "grep '^==' | cut -d' ' -f2 | xargs";
    assert_string_equal(run_ok("cganalyze annotate | %s", names), "mixed helper hot\n");
    assert_string_equal(run_ok("cganalyze annotate --top 2 | %s", names), "mixed helper\n");
    assert_string_equal(run_ok("cganalyze annotate -S hot,helper | %s", names), "helper hot\n");
    assert_string_equal(run_ok("cganalyze annotate -j 1"), run_ok("cganalyze annotate -j 4"));
    struct outcome outcome = run("cganalyze annotate --symbols stir");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "no sample lies in a function named 'stir'");
}

static void without_source_there_are_instructions(void **state) {
    write_trace("x86_64");
    run_ok("mkdir -p moved && mv loops.c moved");
    char *text = run_ok("cganalyze annotate -S mixed --no-fold");
    assert_contains(text, "loops.c was not found");
    assert_contains(text, "loops.c:9  [inlined stir");
    assert_contains(run_ok("cganalyze annotate -S mixed --no-fold --source-dir moved"),
                    "sink * 31");
    text = run_ok("llvm-strip -g loops && cganalyze annotate -S mixed");
    assert_lacks(text, "loops.c");
    assert_contains(text, "retq");
}

static void a_missing_binary_is_named_with_its_build_id(void **state) {
    struct program program = write_trace("x86_64");
    run_ok("mkdir -p copies && mv loops copies && cp /bin/true loops");
    struct outcome outcome = run("cganalyze annotate");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, arena_format(test_arena(), "it needs %s with build id %s",
                                              program.mapping.path, program.id_text));
    assert_lacks(outcome.out, "Instruction");
    assert_contains(run_ok("cganalyze annotate --debug-dir copies"), "retq");
}

// The C library has hand-written code for every extension, some of which Capstone does not know.
static void all_of_libc_splits_as_objdump_splits_it(void **state) {
    run_ok("cp $(cc -print-file-name=libc.so.6) libc && objdump -d -w libc | "
           "awk -F: '/^ +[0-9a-f]+:/ { print \"0x\" $1 }' | tr -d ' ' | sort >theirs");
    struct program program = program_read("libc");
    struct synthetic *trace = begin_trace(&program);
    char *starts = run_ok("readelf -wNf libc | sed -n 's/.* FDE .*pc=//p' | tail -n +3");
    for (char *line; (line = strsep(&starts, "\n")) && *line;)
        add_sample(trace, &program, strtoull(line, nullptr, 16), 1);
    synthetic_finish(trace);
    run_ok("cganalyze annotate --top 100000 --format csv | tail -n +2 | cut -d, -f2 | sort >ours");
    assert_true(strtoull(run_ok("wc -l <ours"), nullptr, 10) > 200000);
    // The unwind entry of the signal trampoline begins one byte early.
    assert_in_range(strtoull(run_ok("comm -23 ours theirs | wc -l"), nullptr, 10), 0, 3);
}

static void without_a_build_id_only_the_file_that_ran_gives_code(void **state) {
    skip_without_perf_events();
    const char *build = "cc -O2 -g -Wl,--build-id=none " LOOPS_SOURCE;
    run_ok("%s -o plain && %s -O1 -o other && cgrec -q --switches none ./plain", build, build);
    assert_contains(run_ok("cganalyze annotate --top 1 --format csv"), "loops.c:26");
    run_ok("cat other >plain && touch -d yesterday plain");
    assert_contains(run_ok("cganalyze annotate --top 1"), "may not be the one that ran");
}

static void a_hot_loop_gets_its_own_line(void **state) {
    skip_without_perf_events();
    run_ok("cc -O2 -g -o native " LOOPS_SOURCE " && cgrec -q --switches none ./native");
    struct csv rows = csv_parse(run_ok("cganalyze annotate --top 1 --format csv"));
    assert_string_equal(csv_text(&rows, 0, "symbol"), "hot");
    assert_true(csv_sum(&rows, "self", "srcline", "loops.c:26") * 10 >
                csv_sum(&rows, "self", nullptr, nullptr) * 9);
    assert_contains(run_ok("cganalyze annotate | grep -m1 -A1 'Hottest lines'"),
                    "%  loops.c:26  for (unsigned long i = 0;");
}

static void only_shown_functions_are_disassembled_and_before_rendering(void **state) {
    write_trace("x86_64");
    static const char *const calls[] = {"annotate --top 2", "annotate --top 2 --format json"};
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        unlink("result");
        disassembled.functions = 0;
        assert_int_equal(run_view_call(calls[i], "trace.cgz", "result"), STATUS_DONE);
        assert_int_equal(disassembled.functions, 2);
        assert_int_equal(disassembled.after_output_began, 0);
        assert_contains(run_ok("cat result"), "retq");
    }
}

static void rendering_opens_no_file(void **state) {
    skip_unless("strace cannot run here", "strace -o /dev/null true");
    write_trace("x86_64");
    static const char *const calls[] = {"annotate", "annotate --format csv",
                                        "-g --inline -s srcline"};
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        // Given kernel names, no thread is still fetching this machine's in the background.
        run_ok("echo 'ffffffff81000000 T _text' >kallsyms && ASAN_OPTIONS=detect_leaks=0 strace -f "
               "-o calls -e trace=%%file cganalyze %s --kallsyms kallsyms -o result",
               calls[i]);
        assert_contains(run_ok("cat calls"), "/loops\"");
        assert_contains(run_ok("grep '\"' calls | tail -n 1"), "\"result\", O_WRONLY");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_and_lines_are_those_of_llvm),
        cmocka_unit_test(inlined_code_is_marked_and_calls_are_named),
        cmocka_unit_test(cold_stretches_are_folded),
        cmocka_unit_test(the_hottest_functions_are_the_default),
        cmocka_unit_test(without_source_there_are_instructions),
        cmocka_unit_test(a_missing_binary_is_named_with_its_build_id),
        cmocka_unit_test(all_of_libc_splits_as_objdump_splits_it),
        cmocka_unit_test(without_a_build_id_only_the_file_that_ran_gives_code),
        cmocka_unit_test(a_hot_loop_gets_its_own_line),
        cmocka_unit_test(only_shown_functions_are_disassembled_and_before_rendering),
        cmocka_unit_test(rendering_opens_no_file),
    };
    return RUN_TESTS(tests);
}
