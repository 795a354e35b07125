// Records programs whose stacks are known, on the real kernel.
#include "formats/trace.h"
#include "src/parse.h"
#include "tests/support/recorded_stacks.h"
#include "tests/support/recordings.h"
#include "tests/support/synthetic.h"

#ifdef __aarch64__
// A frame record does not tell the caller's stack pointer there, which in_jit's rule needs.
#define TO_IN_JIT ";[[]truncated[]];in_jit;"
#else
#define TO_IN_JIT TO_MAIN "outer;in_jit;"
#endif

static void build_without_frame_pointers() {
    skip_without_perf_events();
    run_ok("[ -e bare ] || cc -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -pthread "
           "-o bare " WORKLOADS "/stacks.c");
}

static void stacks_are_whole_without_frame_pointers(void **state) {
    static const char *const shapes[][3] = {
        {"plain", ";hot", TO_MAIN "outer;in_plain;hot"},
        {"realigned", ";hot", TO_MAIN "outer;in_realigned;hot"},
        {"callback", ";hot", TO_MAIN "outer;in_callback;" IN_LIBC "compare;hot"},
        {"signal", ";hot", TO_MAIN "outer;in_signal;[^;]*(raise|gsignal);" IN_LIBC "handler;hot"},
        {"clock", "clock_gettime|vdso", TO_MAIN "outer;in_clock;"},
        {"jit", ";hot", TO_IN_JIT "[^;]+;hot"},
        {"coroutine", ";hot", "^bare;[^;[]+;coroutine;hot"},
        {"deep", ";hot", TO_MAIN "outer;in_deep;(recurse;)+hot"}};
    build_without_frame_pointers();
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
        run_ok(RECORD "--call-graph dwarf,32768 ./bare %s 200", shapes[i][0]);
        fold("");
        assert_stacks(shapes[i][1], shapes[i][2]);
    }
    assert_string_equal(run_ok("grep ';hot ' folded | grep -o 'recurse;' | wc -l"), "300\n");
}

static void perf_recordings_unwind(void **state) {
    build_without_frame_pointers();
    skip_unless("needs perf", "perf version");
    run_ok("perf record -q -o trace -e cpu-clock:u -F 999 --call-graph dwarf ./bare callback 200");
    fold("");
    assert_stacks(";hot", TO_MAIN "outer;in_callback;" IN_LIBC "compare;hot");
}

#define MANY_RUNS "sh -c 'for i in $(seq 300); do ./bare plain 3; done'"

static void many_runs_of_a_program_share_one_copy_of_it(void **state) {
    build_without_frame_pointers();
    run_ok(RECORD "--call-graph dwarf " MANY_RUNS);
    fold("");
    assert_stacks(";hot", TO_MAIN "outer;in_plain;hot");
    struct workers workers = {1};
    struct trace *trace;
    assert_ok(trace_open("trace", WHOLE_SAMPLES, &workers, &trace));
    size_t copies = 0;
    vector_for_each (fact, &trace->facts)
        copies +=
            fact->kind == FACT_FILE && fact->file.blob && has_suffix(fact->file.path, "/bare");
    trace_destroy(trace);
    assert_int_equal(copies, 1);
}

static char *count_openings_of_the_program(const char *load) {
    run_ok("perf record -q -o trace -e cpu-clock:u -F 999 -N --call-graph dwarf %s", load);
    // LeakSanitizer cannot run under strace.
    run_ok("ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=%%file cganalyze trace "
           "--format folded >folded");
    assert_stacks(";hot", TO_MAIN "outer;in_plain;hot");
    return run_ok("grep -c 'open.*/bare\"' calls");
}

static void many_runs_of_a_program_read_it_no_more_than_one_run(void **state) {
    build_without_frame_pointers();
    skip_without_perf();
    skip_unless("needs strace", "strace -o calls true");
    char *for_one_run = count_openings_of_the_program("./bare plain 200");
    assert_string_equal(count_openings_of_the_program(MANY_RUNS), for_one_run);
}

static void a_32_bit_process_unwinds(void **state) {
    skip_without_perf_events();
    run_ok("cat >small.c <<'END'\n"
           "void hot(void) { for (volatile int i = 0; i < 100000000; i++); }\n"
           "void outer(void) { hot(); }\n"
           "void _start(void) { outer(); __asm__(\"int $0x80\" :: \"a\"(1), \"b\"(0)); }\n"
           "END");
    skip_unless("needs to build and run i386 programs",
                "cc -m32 -fomit-frame-pointer -nostdlib -static -o small small.c && ./small");
    run_ok(RECORD "--call-graph dwarf ./small");
    fold("");
    assert_stacks(";hot", ";_start;outer;hot");
}

static void a_32_bit_process_unwinds_through_its_libraries(void **state) {
    skip_without_perf_events();
    // Not every GCC comes with its own runtime for i386.
    skip_unless("needs clang and the i386 C library",
                "clang -m32 -O2 -fno-optimize-sibling-calls -pthread -o narrow " WORKLOADS
                "/stacks.c && ./narrow plain 1");
    static const char *const shapes[][3] = {
        {"signal", ";hot", TO_MAIN "outer;in_signal;.*;handler;hot"},
        {"read", "in_read;.*read", TO_MAIN "outer;in_read;"},
        {"clock", "clock_gettime|vdso", TO_MAIN "outer;in_clock;"}};
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
        run_ok(RECORD "-F 5000 --call-graph dwarf,32768 ./narrow %s 200", shapes[i][0]);
        fold("");
        assert_stacks(shapes[i][1], shapes[i][2]);
    }
}

static void go_unwinds_by_its_frame_pointers(void **state) {
    skip_without_perf_events();
    skip_without_program("go");
    skip_without_program("ld.lld");
    static const char *const builds[] = {
        "", "-ldflags='-s -w'", "-ldflags='-s -w' -buildmode=pie",
        "-ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld' -buildmode=pie"};
    static const char *const modes[] = {"fp", "dwarf"};
    for (size_t i = 0; i < ARRAY_SIZE(builds) * ARRAY_SIZE(modes); i++) {
        run_ok("go build %s -o spin " WORKLOADS "/source/spin.go && " RECORD
               "--call-graph %s ./spin && rm spin",
               builds[i / 2], modes[i % 2]);
        fold("");
        assert_stacks(";main[.]hot", "^spin;runtime.goexit[^;]*;runtime.main;main.main;"
                                     "main.[(][*]Job[)].outer;main.hot");
    }
}

// They shrink some thousand times, which must not pass for a bomb.
static void the_largest_copies_of_an_empty_stack_are_read(void **state) {
    skip_without_perf_events();
    run_ok("cat >empty.c <<'END'\n"
           "#include <string.h>\n"
           "#include <time.h>\n"
           "int main(void) {\n"
           "    char room[100000];\n"
           "    explicit_bzero(room, sizeof room);\n"
           "    while (clock() < 2 * CLOCKS_PER_SEC)\n"
           "        for (long i = 0; i < 100000000; i++) __asm__ volatile(\"\");\n"
           "}\n"
           "END\n"
           "cc -O1 -o empty empty.c");
    run_ok("cgrec -q --no-symbols --switches none -F 10000 --call-graph dwarf,65528 ./empty");
    assert_true(info_number("trace.cgz", "samples") > 1000);
}

static void a_deleted_binary_gives_the_same_stacks(void **state) {
    build_without_frame_pointers();
    run_ok("cp bare doomed && " RECORD "--call-graph dwarf ./doomed callback 300");
    fold("");
    char *before = run_ok("cat folded");
    run_ok("rm doomed && mkdir -p nothing");
    fold("");
    assert_string_equal(run_ok("cat folded"), before);
    run_ok("cp /bin/true doomed");
    fold("--symfs nothing");
    assert_stacks(";hot", TO_MAIN "outer;in_callback;" IN_LIBC "compare;hot");
}

static void a_cut_stack_says_what_size_would_do(void **state) {
    build_without_frame_pointers();
    run_ok(RECORD "--call-graph dwarf ./bare large 300");
    char *notes = fold("");
    // On aarch64 the return address lies below the large array, and so inside the copy.
    assert_stacks(";hot", ";[[]truncated[]];(outer;)?in_large;hot");
    assert_contains(notes, "%");
    assert_contains(notes, "--call-graph dwarf,32768");
    run_ok(RECORD "--call-graph dwarf,32768 ./bare large 300");
    assert_lacks(fold(""), "truncated");
    assert_stacks(";hot", TO_MAIN "outer;in_large;hot");
}

static void code_without_frame_pointers_says_so(void **state) {
    struct synthetic *trace = synthetic_create("trace");
    synthetic_clock(trace);
    synthetic_functions(trace, 7, (const char *[]){"hot", "__libc_start_call_main", nullptr});
    uint64_t hot = SYNTHETIC_FUNCTION(0), start = SYNTHETIC_FUNCTION(1), user = PERF_CONTEXT_USER;
    struct words chains[] = {WORDS(user, hot, 0x55), WORDS(user, hot, start, 0x55),
                             WORDS(user, hot, start), WORDS(user, hot, start)};
    for (size_t i = 0; i < ARRAY_SIZE(chains); i++)
        synthetic_sample(trace,
                         (struct synthetic_sample){
                             .time = 1, .pid = 7, .ip = hot, .period = 1, .chain = chains[i]});
    synthetic_finish(trace);
    assert_contains(fold(""), "25.0% of the weight has [unknown] callers");
    assert_string_equal(run("cganalyze trace").err, "");
}

static void the_kernels_depth_limit_is_marked(void **state) {
    skip_without_perf_events();
    skip_unless("needs the default kernel.perf_event_max_stack",
                "grep -qx 127 /proc/sys/kernel/perf_event_max_stack");
    static const char *const modes[] = {"fp", "dwarf,512"};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        run_ok(RECORD "--call-graph %s stacks deep 200", modes[i]);
        assert_contains(fold(""), "[truncated]");
        assert_stacks(";hot", "^stacks;[[]truncated[]];(recurse;)+hot");
    }
}

static void a_small_copy_finds_the_caller_of_libc(void **state) {
    skip_without_perf_events();
    run_ok(RECORD "--call-graph dwarf,512 stacks read 300");
    fold("");
    assert_stacks(";[_a-zA-Z]*read[; ]", "^stacks;" IN_LIBC "main;outer;in_read[; ]");
    run_ok(RECORD "--call-graph dwarf,512 stacks thread 200");
    fold("");
    assert_stacks(";hot", "^stacks;" IN_LIBC "thread_main;in_large;hot");
}

static void a_small_copy_finds_who_waits_for_a_lock(void **state) {
    skip_without_root();
    run_ok("cgrec -q -o trace --call-graph dwarf,512 stacks locks 60000");
    fold("--off-cpu");
    // sem_wait has other uses for the frame pointer, so the kernel's chain cannot go on.
    assert_stacks("sem_wait", ";outer;in_locks;take_semaphore;[^;]*sem_wait");
    assert_stacks("in_locks.*mutex_lock", "^stacks;" IN_LIBC "main;outer;in_locks;take_mutex;");
}

static void inlined_functions_get_frames_and_lines(void **state) {
    skip_without_perf_events();
    skip_without_program("g++");
    run_ok("g++ -O2 -g -o inlined " WORKLOADS "/source/inlined.cpp && " RECORD
           "--call-graph dwarf ./inlined 200000000");
    fold("");
    assert_stacks(";hot", TO_MAIN "hot[; ]");
    assert_lacks(run_ok("cat folded"), "stir");
    fold("--inline");
    assert_stacks("::stir[; ]",
                  TO_MAIN "hot;hot::[{]lambda[}]::operator[(][)];geometry::"
                          "[(]anonymous namespace[)]::stir_twice;geometry::Mixer<long>::stir");
    const char *report = "cganalyze trace --format csv --percent-limit 30 --sort";
    assert_contains(run_ok("%s srcline", report), ",inlined.cpp:15");
    assert_contains(run_ok("%s srcfile", report), ",inlined.cpp");
    char *callers = run_ok("%s srcline --children --inline", report);
    assert_contains(callers, ",inlined.cpp:47");
    assert_contains(callers, ",inlined.cpp:29");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_are_whole_without_frame_pointers),
        cmocka_unit_test(perf_recordings_unwind),
        cmocka_unit_test(many_runs_of_a_program_share_one_copy_of_it),
        cmocka_unit_test(many_runs_of_a_program_read_it_no_more_than_one_run),
        cmocka_unit_test(a_32_bit_process_unwinds),
        cmocka_unit_test(a_32_bit_process_unwinds_through_its_libraries),
        cmocka_unit_test(go_unwinds_by_its_frame_pointers),
        cmocka_unit_test(the_largest_copies_of_an_empty_stack_are_read),
        cmocka_unit_test(a_deleted_binary_gives_the_same_stacks),
        cmocka_unit_test(a_cut_stack_says_what_size_would_do),
        cmocka_unit_test(code_without_frame_pointers_says_so),
        cmocka_unit_test(the_kernels_depth_limit_is_marked),
        cmocka_unit_test(a_small_copy_finds_the_caller_of_libc),
        cmocka_unit_test(a_small_copy_finds_who_waits_for_a_lock),
        cmocka_unit_test(inlined_functions_get_frames_and_lines),
    };
    return RUN_TESTS(tests);
}
