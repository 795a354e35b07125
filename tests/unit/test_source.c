// Compares lines and inline frames with LLVM's, at every few bytes of a program's code.
#include <inttypes.h>
#include <unistd.h>

#include "analyzer/source/source.h"
#include "analyzer/symbols/binary_elf.h"
#include "tests/support/synthetic.h"
#include "tests/support/testing.h"

#define SOURCES SOURCE_DIR "/tests/workloads/source"
#define MOST_ADDRESSES 2000

struct program {
    struct trace *trace;
    struct symbol_options options;
    struct binaries *binaries;
    struct binary *binary;
    struct source_index *index;
};

static void program_init(struct program *program, const char *name) {
    *program = (struct program){};
    struct synthetic *writer = synthetic_create("empty.cgz");
    synthetic_clock(writer);
    AUTO_FREE char *path = realpath(name, nullptr);
    const char *build_id = run_ok("readelf -n %s | awk '/Build ID/ { printf $3 }'", name);
    synthetic_fact(writer, (struct fact){FACT_FILE, .file = {.path = path, .build_id = build_id}});
    synthetic_finish(writer);
    assert_ok(trace_open("empty.cgz", WHOLE_SAMPLES, &(struct workers){1}, &program->trace));
    assert_ok(binaries_create(program->trace, &program->options, &program->binaries));
    struct sideband record = {PERF_RECORD_MMAP, .pid = 1, .tid = 1,
                              .mapping = {MIB, 256 * MIB, .executable = true}};
    record.mapping.path = arena_format(test_arena(), "%s", path);
    program->binary = binaries_add_mapping(program->binaries, &record, 0).binary;
    program->index = source_index_create(program->binaries, 2);
}

static void program_deinit(struct program *program) {
    source_index_destroy(program->index);
    binaries_destroy(program->binaries);
    trace_destroy(program->trace);
}

// Some of the instructions in the functions whose mangled names match, one address a line.
static char *list_addresses(const char *name, const char *pattern) {
    return run_ok(
        "llvm-objdump -d --no-show-raw-insn %s | awk '/>:$/ { on = /%s/ } "
        "on && /^ +[0-9a-f]+:/ && !/nop|int3/ { print \"0x\" substr($1, 1, length($1) - 1) }'"
        " >all && awk -v step=$(($(wc -l <all) / %d + 1)) 'NR %% step == 0' all "
        "| tee addresses",
        name, pattern, MOST_ADDRESSES);
}

// A line for each address that has any frames: its lines, or the names of its inlined functions.
static char *describe(const char *name, char *addresses, bool as_names) {
    CLEANUP(program_deinit) struct program program;
    program_init(&program, name);
    CLEANUP(buffer_deinit) struct buffer text = {};
    for (uint64_t vaddr, offset; (vaddr = strtoull(addresses, &addresses, 16));) {
        assert_true(binary_vaddr_to_offset(program.binary, vaddr, &offset));
        const struct source_frame *frames;
        size_t count = source_find(program.index, program.binary, offset, &frames);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(!frames[i].function, i + 1 == count);
            if (!as_names)
                buffer_format(&text, "%s:%" PRIu32 ";", basename(frames[i].file), frames[i].line);
            else if (frames[i].function)
                buffer_format(&text, "%s;", frames[i].function);
        }
        buffer_append_string(&text, count ? "\n" : "");
    }
    return arena_format(test_arena(), "%s", buffer_string(&text));
}

// `reference` has the same code as `name`.
static void assert_lines_match(const char *name, const char *reference) {
    char *ours = describe(name, list_addresses(reference, "<_[ZR]|<main"), false);
    // Its own option for base names leaves a name whole that the compiler made absolute.
    char *theirs = run_ok("llvm-symbolizer -f=none -e %s <addresses | sed 's|.*/||' | "
                          "awk -F: '$0 == \"\" { if (row) print row; row = \"\"; next } "
                          "$1 != \"??\" { row = row $1 \":\" $2 \";\" }'",
                          reference);
    assert_true(strlen(theirs) > 10000);
    while (ours || theirs) {
        assert_true(ours && theirs);
        assert_string_equal(strsep(&ours, "\n"), strsep(&theirs, "\n"));
    }
}

static char *names_in_hot(const char *name) {
    return describe(name, list_addresses(name, "3hot"), true);
}

static void compile(const char *compiler, const char *options, const char *name) {
    skip_without_program("llvm-symbolizer");
    skip_without_program(compiler);
    run_ok("[ -e %s ] || %s -O2 -Wl,--build-id %s " SOURCES "/inlined.cpp -o %s", name, compiler,
           options, name);
}

static void assert_gcc_names(const char *name) {
    assert_contains(names_in_hot(name),
                    "\ngeometry::Mixer<long>::stir;geometry::(anonymous namespace)::stir_twice;"
                    "hot::{lambda}::operator();\n");
}

static void gcc_is_read(void **state) {
    compile("g++", "-g", "gcc5");
    compile("g++", "-gdwarf-4", "gcc4");
    compile("g++", "-g -flto", "lto");
    static const char *const names[] = {"gcc5", "gcc4", "lto"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        assert_lines_match(names[i], names[i]);
        assert_contains(names_in_hot(names[i]), "::stir_twice;hot::{lambda}::operator();\n");
    }
    assert_gcc_names("gcc5");
    assert_gcc_names("gcc4");
}

static void clang_is_read(void **state) {
    compile("clang++", "-g", "clang5");
    assert_lacks(run_ok("readelf -SW clang5"), ".debug_aranges");
    assert_lines_match("clang5", "clang5");
    assert_contains(
        names_in_hot("clang5"),
        "\ngeometry::Mixer<long>::stir;geometry::(anonymous namespace)::stir_twice;hot");
}

static void a_unit_that_the_address_index_lacks_is_found(void **state) {
    skip_without_program("g++");
    run_ok("echo 'int other(int n) { return 3 * n; }' | g++ -g -c -x c++ -o other.o -");
    compile("clang++", "-g other.o", "mixed");
    assert_contains(run_ok("readelf -SW mixed"), ".debug_aranges");
    assert_lines_match("mixed", "mixed");
}

static void an_operator_is_never_bare(void **state) {
    compile("clang++", "-gline-tables-only", "minimal");
    assert_lines_match("minimal", "minimal");
    assert_contains(names_in_hot("minimal"), ";stir_twice;{inlined.cpp}::operator();\n");
}

static void rust_is_read(void **state) {
    skip_without_program("llvm-symbolizer");
    skip_unless("needs rustc", "rustc --version");
    run_ok("rustc -O -g -C link-arg=-Wl,--build-id " SOURCES "/inlined.rs -o rust");
    assert_lines_match("rust", "rust");
    assert_contains(names_in_hot("rust"), "::stir;inlined::hot::{");
}

static void compressed_sections_are_read(void **state) {
    compile("g++", "-g", "gcc5");
    static const char *const methods[] = {"zlib", "zlib-gnu", "zstd"};
    for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
        if (run("objcopy --compress-debug-sections=%s gcc5 packed", methods[i]).status)
            skip_because("this objcopy lacks a method of compression");
        assert_lines_match("packed", "gcc5");
        run_ok("objcopy --only-keep-debug --compress-debug-sections=%s gcc5 linked.debug && "
               "objcopy --strip-debug --add-gnu-debuglink=linked.debug gcc5 linked",
               methods[i]);
        assert_lines_match("linked", "gcc5");
        assert_gcc_names("linked");
    }
}

static void split_units_are_read(void **state) {
    compile("g++", "-g", "gcc5");
    compile("g++", "-g -gsplit-dwarf", "split5");
    compile("g++", "-gdwarf-4 -gsplit-dwarf", "split4");
    compile("clang++", "-g", "clang5");
    compile("clang++", "-g -gsplit-dwarf", "clang_split");
    assert_lines_match("split5", "gcc5");
    assert_lines_match("split4", "gcc5");
    assert_lines_match("clang_split", "clang5");
    assert_gcc_names("split5");
    run_ok("rm *.dwo");
    assert_contains(describe("split5", list_addresses("split5", "3hot"), false),
                    "\ninlined.cpp:15;\n");
}

static void shared_files_of_dwz_are_read(void **state) {
    skip_without_program("dwz");
    compile("g++", "-g", "gcc5");
    run_ok("mkdir -p tree/bin tree/.dwz && cp gcc5 tree/bin/a && cp gcc5 tree/bin/b && "
           "dwz -m tree/.dwz/common -M /usr/lib/debug/.dwz/common tree/bin/{a,b}");
    assert_lines_match("tree/bin/a", "gcc5");
    assert_gcc_names("tree/bin/a");
    run_ok("cp gcc5 tree/.dwz/common");
    char *names = names_in_hot("tree/bin/a");
    assert_int_equal(strspn(names, "\n"), strlen(names));
}

static void no_debug_information_is_no_frames(void **state) {
    compile("g++", "-g", "gcc5");
    run_ok("objcopy --strip-debug gcc5 bare");
    assert_string_equal(names_in_hot("bare"), "");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcc_is_read),
        cmocka_unit_test(clang_is_read),
        cmocka_unit_test(a_unit_that_the_address_index_lacks_is_found),
        cmocka_unit_test(an_operator_is_never_bare),
        cmocka_unit_test(rust_is_read),
        cmocka_unit_test(compressed_sections_are_read),
        cmocka_unit_test(split_units_are_read),
        cmocka_unit_test(shared_files_of_dwz_are_read),
        cmocka_unit_test(no_debug_information_is_no_frames),
    };
    return RUN_TESTS(tests);
}
