// Records code that is gone by the time of the analysis: that of containers, and of JIT runtimes.
#include "tests/support/csv.h"
#include "tests/support/recorded_stacks.h"

#define BUILD "cc -O2 -fno-optimize-sibling-calls -pthread " WORKLOADS "/stacks.c "
// Runs a command as process 1 of a container with its own /tmp, which leaves nothing behind. The
// working folder stays what it was.
#define CONTAINED "unshare -Urpfm --mount-proc sh -c 'mount -t tmpfs none /tmp && exec \"$@\"' - "
// V8 marks optimized code with *, and some of it with *'.
#define NODE                                                                                       \
    "node --always-sparkplug --no-turbo-inlining --no-logfile-per-isolate --logfile=/dev/null "

static void skip_without_containers() {
    skip_without_perf_events();
    skip_unless("the kernel refuses user namespaces", CONTAINED "true");
}

static void a_containers_file_is_not_the_hosts(void **state) {
    static const char *const ids[] = {"sha1", "none"};
    skip_without_containers();
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        run_ok(BUILD "-Wl,--build-id=%s -Dhot=outside -o host && " BUILD
                     "-Wl,--build-id=%s -Dhot=inside -o guest",
               ids[i], ids[i]);
        run_ok(RECORD "--call-graph dwarf sh -c './host plain 100; "
                      "unshare -Urm sh -c \"mount --bind guest host; ./host large 150\"'");
        run_ok("rm guest");
        fold("");
        assert_stacks(";in_plain;", ";outside");
        assert_stacks(";in_large;", ";inside");
    }
}

static void short_processes_of_a_vanished_container_keep_their_stacks(void **state) {
    skip_without_containers();
    run_ok(BUILD "-o original && " RECORD "--call-graph dwarf " CONTAINED
                 "sh -c 'mv original /tmp/spin; for i in $(seq 40); do /tmp/spin plain 10; done'");
    fold("");
    assert_stacks("^spin;.*(hot|spin[+])", TO_MAIN "outer;in_plain;hot");
    assert_true(folded_share(run_ok("cat folded"), ";hot") > 0.5);
}

// The second analysis sees no program, debug file or kallsyms of the recording machine.
static void another_machine_gives_the_same_stacks(void **state) {
    skip_without_containers();
    run_ok(BUILD
           "-Wl,--build-id -o spin && objcopy --only-keep-debug spin spin.debug && strip spin "
           "&& " RECORD
           "--call-graph dwarf sh -c './spin callback 100; ./spin clock 100; ./spin read 100'");
    char *at_home = run_ok("cganalyze trace --format folded");
    assert_contains(at_home, ";compare;hot ");
    assert_string_equal(run_ok("rm spin spin.debug; unshare -Urmu sh -c 'hostname other; "
                               "mount -t tmpfs none /usr/lib/debug; mount --bind /dev/null "
                               "/proc/kallsyms; cganalyze trace --format folded'"),
                        at_home);
}

static void code_that_is_replaced_changes_its_name(void **state) {
    skip_without_perf_events();
    run_ok("rm $(" RECORD "jit_twice)");
    fold("");
    char *folded = run_ok("cat folded");
    assert_near(folded_share(folded, ";first"), 0.5, 0.15);
    assert_near(folded_share(folded, ";second"), 0.5, 0.15);
}

static void two_containers_with_one_pid_keep_their_own_maps(void **state) {
    skip_without_containers();
    skip_without_program("node");
    run_ok("cp " WORKLOADS "/source/spin.js . && cat >both <<'END'\n"
           "for name in apples pears; do\n" CONTAINED NODE "--perf-basic-prof - $name "
           "<spin.js &\n done; wait\nEND\n" RECORD "sh both");
    fold("");
    assert_stacks("[*].?apples", "^apples;.*;[^;]*outer [^;]*;[^;]*[*].?apples");
    assert_stacks("[*].?pears", "^pears;.*;[^;]*outer [^;]*;[^;]*[*].?pears");
    assert_true(folded_share(run_ok("cat folded"), "apples :") > 0.2);
    assert_true(folded_share(run_ok("cat folded"), "pears :") > 0.2);
}

static void a_jitdump_of_many_functions_needs_no_inject_step(void **state) {
    skip_without_perf_events();
    skip_without_program("node");
    run_ok(RECORD "--call-graph dwarf,1024 " NODE "--perf-prof " WORKLOADS
                  "/source/spin.js hot 10000 && rm jit-*.dump");
    fold("");
    assert_stacks("[*].?hot", ";node::Start;.*;[^;]*outer [^;]*;[^;]*[*].?hot");
    assert_contains(run_ok("cganalyze annotate trace --top 1 --focus '[*].?hot'"), "Instruction\n");
}

static void compile_java(const char *name) {
    skip_unless(
        "needs a JDK of version 17 or later",
        "javac -version && java -XX:+UnlockDiagnosticVMOptions -XX:-DumpPerfMapAtExit -version");
    run_ok("javac -d . " WORKLOADS "/source/%s.java", name);
}

static void a_jvm_in_a_container_is_named(void **state) {
    skip_without_containers();
    compile_java("Spin");
    run_ok(RECORD CONTAINED "sh -c 'cp Spin.class /tmp && cd /tmp && exec java -Xbatch -XX:-Inline "
                            "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                            "-XX:+DumpPerfMapAtExit Spin'");
    fold("");
    assert_stacks("Spin.hot", ";JavaMain;.*;int Spin.hot[(]int[)]");
    assert_true(folded_share(run_ok("cat folded"), "Spin.hot") > 0.5);
}

static void a_map_that_jcmd_writes_anew_keeps_its_earlier_names(void **state) {
    skip_without_containers();
    compile_java("Phases");
    run_ok("mkdir classes && mv Phases*.class classes && " RECORD CONTAINED
           "sh -c 'exec 3>last.map; cp classes/* /tmp && cd /tmp && java -Xbatch -XX:-Inline "
           "-XX:-TieredCompilation -XX:+PreserveFramePointer Phases && cat perf-*.map >&3'");
    assert_string_equal(run_ok("grep -o 'Phases.[A-Za-z]*[.]run' last.map | sort -u"),
                        "Phases$Late.run\n");
    fold("--focus 'Phases.[A-Za-z]*[.]run'");
    char *folded = run_ok("cat folded");
    assert_near(folded_share(folded, "Early.run"), 0.5, 0.15);
    assert_near(folded_share(folded, "Late.run"), 0.5, 0.15);
}

static void python_unwinds_through_its_trampolines(void **state) {
    skip_without_containers();
    skip_unless("needs Python 3.12 or later",
                "python3 -c 'import sys; sys.activate_stack_trampoline'");
    run_ok(RECORD "--call-graph dwarf " CONTAINED "env -C / PWD=/ python3 -X perf -c "
                  "'def hot(): sum(range(30000000))\nhot()'");
    fold("");
    assert_stacks("py::hot", ";_start;.*;py::<module>[^;]*;.*;py::hot");
}

static void a_copy_of_pythons_trampoline_unwinds(void **state) {
    skip_without_containers();
    skip_unless("it is x86-64 code", "[ $(uname -m) = x86_64 ]");
    run_ok(BUILD "-DTRAMPOLINE -o spin && " RECORD "--call-graph dwarf " CONTAINED
                 "./spin jit 200");
    fold("");
    assert_stacks(";hot", TO_MAIN "outer;in_jit;py::f;hot");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_containers_file_is_not_the_hosts),
        cmocka_unit_test(short_processes_of_a_vanished_container_keep_their_stacks),
        cmocka_unit_test(another_machine_gives_the_same_stacks),
        cmocka_unit_test(code_that_is_replaced_changes_its_name),
        cmocka_unit_test(two_containers_with_one_pid_keep_their_own_maps),
        cmocka_unit_test(a_jitdump_of_many_functions_needs_no_inject_step),
        cmocka_unit_test(a_jvm_in_a_container_is_named),
        cmocka_unit_test(a_map_that_jcmd_writes_anew_keeps_its_earlier_names),
        cmocka_unit_test(python_unwinds_through_its_trampolines),
        cmocka_unit_test(a_copy_of_pythons_trampoline_unwinds),
    };
    return RUN_TESTS(tests);
}
