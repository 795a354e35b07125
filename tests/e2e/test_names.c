// Records programs that were linked, stripped and mangled in many ways. Each is deleted before it
// is analysed, so that its names come from the trace.
#include <string.h>

#include "tests/support/csv.h"
#include "tests/support/machine_code.h"
#include "tests/support/recorded_stacks.h"

#define BUILD "cc -O2 -fno-optimize-sibling-calls -pthread -o spin " WORKLOADS "/stacks.c "
#define PLAIN_STACK TO_MAIN "outer;in_plain;hot"

static void record_and_delete(const char *options, const char *arguments) {
    run_ok(RECORD "%s ./spin %s && rm spin", options, arguments);
    fold("");
}

static void every_linker_and_layout_gives_the_same_stack(void **state) {
    static const char *const linkers[] = {"bfd", "gold", "lld", "mold"};
    static const char *const layouts[] = {"-pie", "-no-pie", "-static-pie", "-static"};
    skip_without_perf_events();
    skip_unless("needs lld and mold", "command -v ld.lld && command -v mold");
    for (size_t i = 0; i < ARRAY_SIZE(linkers) * ARRAY_SIZE(layouts); i++) {
        if (run(BUILD "-fuse-ld=%s %s && ./spin plain 1", linkers[i / 4], layouts[i % 4]).status) {
            assert_string_equal(linkers[i / 4], "gold"); // It is deprecated, and has no static PIE.
            continue;
        }
        record_and_delete("--call-graph dwarf", "plain 60");
        assert_stacks(";hot", PLAIN_STACK);
    }
}

static void code_may_lie_in_several_segments(void **state) {
    skip_without_perf_events();
    run_ok("echo '__attribute__((section(\"far\"))) void hot(void);' >far.h && " BUILD
           "-include far.h -no-pie -Wl,--section-start=far=0x5000000,--build-id=none");
    assert_string_equal(run_ok("readelf -lW spin | grep -c 'LOAD.*R E'"), "2\n");
    record_and_delete("--call-graph dwarf", "plain 100");
    assert_stacks(";hot", PLAIN_STACK);
}

static void a_debug_file_alone_names_an_lld_build(void **state) {
    skip_without_perf_events();
    skip_without_program("ld.lld");
    run_ok(BUILD "-g -fno-omit-frame-pointer -fuse-ld=lld -Wl,--build-id=sha1 && mkdir -p debug && "
                 "objcopy --only-keep-debug spin debug/spin.debug");
    record_and_delete("--no-symbols", "plain 100");
    assert_lacks(run_ok("cat folded"), "hot");
    fold("--debug-dir debug");
    assert_stacks("main;", "main;outer;(in_plain;)?hot");
    assert_contains(run_ok("cganalyze trace --debug-dir debug -s srcline"), "stacks.c:2");
}

static void plt_stubs_are_named_and_unwound(void **state) {
    static const char *const links[] = {"-Wl,-z,lazy", "-Wl,-z,now", "-fuse-ld=lld",
                                        "-fuse-ld=mold",
#ifdef __x86_64__
                                        "-fcf-protection -Wl,-z,ibtplt"
#endif
    };
    skip_without_perf_events();
    skip_unless("needs lld and mold", "command -v ld.lld && command -v mold");
    run_ok(
        "echo 'void empty(void) {} void other(void) {}' | cc -O2 -shared -xc - -o libempty.so && "
        "echo 'void empty(void), other(void); int main(void) { other(); "
        "for (int i = 0; i < 100000000; i++) empty(); return 0; }' >calls.c");
    for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
        run_ok("cc -O2 %s -o spin calls.c -L. -lempty -Wl,-rpath,$PWD", links[i]);
        record_and_delete("-F 5000 --call-graph dwarf,2048", "");
        assert_stacks("@plt|[$]plt|;spin[+]", TO_MAIN "empty@plt");
    }
}

static void the_stubs_of_other_machines_are_those_that_llvm_names(void **state) {
    static const char *const targets[] = {
        "i386-linux-gnu", "aarch64-linux-gnu",
        "aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"};
    skip_unless("needs clang, lld and llvm", "command -v clang ld.lld llvm-objdump");
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        run_ok("clang --target=%s -shared -fPIC -nostdlib -fuse-ld=lld -Wl,--build-id=sha1 -o "
               "loops " LOOPS_SOURCE,
               targets[i]);
        struct program program = program_read("loops");
        struct lookups lookups = lookups_begin(THIS_MACHINE);
        lookups_open(&lookups);
        struct placement placement = lookups_map(&lookups, 1, mapping_with_build_id(&program));
        char *stubs = run_ok("llvm-objdump -d loops | grep '@plt>:$' | tr -d '<>:'");
        assert_contains(stubs, " helper@plt\n");
        for (char *line; (line = strsep(&stubs, "\n")) && *line;) {
            uint64_t vaddr = strtoull(strsep(&line, " "), nullptr, 16);
            assert_string_equal(name_at_vaddr(&program, placement, vaddr + 4), line);
        }
        lookups_close(&lookups);
    }
}

static void the_vdso_is_named_from_the_trace(void **state) {
    skip_without_perf_events();
    run_ok(BUILD);
    record_and_delete("--call-graph dwarf", "clock 200");
    struct csv rows = csv_parse(run_ok("cganalyze trace --dsos '[vdso]' -s symbol --format csv"));
    if (!rows.rows)
        skip_because("this clock is not read in the vdso");
    assert_contains(csv_text(&rows, 0, "symbol"), "clock_gettime");
    assert_stacks("clock_gettime", TO_MAIN "outer;in_clock;");
}

static void a_stripped_function_is_one_row(void **state) {
    skip_without_perf_events();
    run_ok(BUILD "-pie");
    char *row = run_ok("objdump -dF spin | sed -n 's/^[0-9a-f]* <hot> (File Offset: \\(.*\\)):/"
                       "spin+\\1/p' | tr -d '\\n'; strip spin");
    record_and_delete("", "plain 100");
    struct csv rows = csv_parse(run_ok("cganalyze trace --dsos spin -s symbol --format csv"));
    assert_string_equal(csv_text(&rows, 0, "symbol"), row);
    assert_true(csv_number(&rows, 0, "self") * 100 >=
                csv_sum(&rows, "self", nullptr, nullptr) * 97);
}

static void mini_debug_info_names_a_stripped_program(void **state) {
    skip_without_perf_events();
    skip_without_program("xz");
    run_ok(BUILD "&& objcopy --only-keep-debug spin mini && xz -f mini && strip spin && "
                 "objcopy --add-section .gnu_debugdata=mini.xz spin && rm mini.xz");
    record_and_delete("--call-graph dwarf", "plain 100");
    assert_stacks(";hot", PLAIN_STACK);
}

static void aliases_and_symbols_without_a_size_have_one_name(void **state) {
    skip_without_perf_events();
    run_ok("cc -O2 -fno-optimize-sibling-calls -S -o spin.s " WORKLOADS "/stacks.c && "
           "sed -i '/[.]size.*\\(hot\\|outer\\),/d' spin.s && printf '%%s\\n' '.weak a_weak_alias' "
           "'.set a_weak_alias, in_plain' '.globl __in_plain' '.set __in_plain, in_plain' "
           "'.set a_local_alias, in_plain' >>spin.s && cc -pthread -o spin spin.s");
    record_and_delete("--call-graph dwarf", "plain 100");
    assert_stacks(";hot", PLAIN_STACK);
}

static void compressed_dwarf_is_found_by_its_link(void **state) {
    static const char *const methods[] = {"zlib", "zstd"};
    skip_without_perf_events();
    for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
        run_ok(BUILD "-g");
        skip_unless(
            "objcopy cannot compress that way",
            arena_format(test_arena(),
                         "objcopy --only-keep-debug --compress-debug-sections=%s spin lines",
                         methods[i]));
        run_ok("strip spin && objcopy --add-gnu-debuglink=lines spin");
        record_and_delete("--call-graph dwarf", "plain 100");
        assert_stacks(";hot", PLAIN_STACK);
        assert_contains(run_ok("cganalyze trace -s srcline --percent-limit 20"), "stacks.c:2");
    }
}

static void rust_and_cpp_names_stay_one_frame(void **state) {
    skip_without_perf_events();
    skip_unless("needs rustc and g++", "rustc --version && g++ --version");
    run_ok("echo 'namespace { __attribute__((noinline)) void busy() { for (volatile int i = 0; "
           "i < 100000000; i = i + 1); } } extern \"C\" void enter_cpp() { busy(); }' | "
           "g++ -O1 -fno-exceptions -c -xc++ - -o busy.o && rustc -O -C symbol-mangling-version=v0 "
           "-C link-arg=busy.o -o spin " WORKLOADS "/source/generic.rs");
    record_and_delete("--call-graph dwarf", "");
    assert_stacks("::hot", "^a: b 12;.*;generic::hot::<[^;]*[)]>[; ]");
    assert_stacks("busy", ";enter_cpp;[(]anonymous namespace[)]::busy");
    assert_lacks(run_ok("cat folded"), ";_R");
    struct csv rows = csv_parse(run_ok("cganalyze trace --focus ::hot -s comm,sym --format csv"));
    assert_string_equal(csv_text(&rows, 0, "comm"), "a; b 12");
    assert_contains(csv_text(&rows, 0, "symbol"), "Option<[u32; 7]>");
    assert_true(strlen(csv_text(&rows, 0, "symbol")) > 4096);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_linker_and_layout_gives_the_same_stack),
        cmocka_unit_test(code_may_lie_in_several_segments),
        cmocka_unit_test(a_debug_file_alone_names_an_lld_build),
        cmocka_unit_test(plt_stubs_are_named_and_unwound),
        cmocka_unit_test(the_stubs_of_other_machines_are_those_that_llvm_names),
        cmocka_unit_test(the_vdso_is_named_from_the_trace),
        cmocka_unit_test(a_stripped_function_is_one_row),
        cmocka_unit_test(mini_debug_info_names_a_stripped_program),
        cmocka_unit_test(aliases_and_symbols_without_a_size_have_one_name),
        cmocka_unit_test(compressed_dwarf_is_found_by_its_link),
        cmocka_unit_test(rust_and_cpp_names_stay_one_frame),
    };
    return RUN_TESTS(tests);
}
