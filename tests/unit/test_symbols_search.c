// Which files are found for a binary, and which are refused.
#include <sys/auxv.h>

#include "analyzer/symbols/binary_elf.h"
#include "analyzer/symbols/origin.h"
#include "formats/elf_image.h"
#include "formats/running_kernel.h"
#include "tests/support/programs.h"

#define SPLIT SOURCE_DIR "/tests/workloads/split.c"

struct built {
    struct program program;
    uint64_t hot;
};

// Leaves `program`, and `impostor`, which has the same layout and other names.
static struct built build(const char *flags) {
    run_ok("rm -rf ./* .debug && cc -O1 -g -Wl,--build-id %s -o program " SPLIT " &&"
           "cc -O1 -g -Wl,--build-id %s -Dhot=bad -o impostor " SPLIT,
           flags, flags);
    return (struct built){program_read("program"), vaddr_of("program", "hot")};
}

// Opens and closes the lookups. Without a name, gives the reason.
static const char *outcome_of(struct lookups lookups, const struct built *built,
                              struct mapping_record mapping) {
    lookups_open(&lookups);
    struct placement placement = lookups_map(&lookups, 1, mapping);
    const char *name = name_at_vaddr(&built->program, placement, built->hot);
    const char *reason = binary_missing_reason(placement.binary);
    name = arena_format(test_arena(), "%s", reason ? reason : name);
    lookups_close(&lookups);
    return name;
}

static const char *by_build_id(struct lookups lookups, const struct built *built) {
    return outcome_of(lookups, built, mapping_with_build_id(&built->program));
}

static const char *by_inode(struct lookups lookups, const struct built *built) {
    return outcome_of(lookups, built, built->program.mapping);
}

static struct lookups elsewhere() {
    return lookups_begin(ANOTHER_MACHINE);
}

static struct lookups with_debug_dir() {
    struct lookups lookups = elsewhere();
    vector_push(&lookups.options.debug_dirs, string_copy("debug"));
    return lookups;
}

static struct lookups with_symfs() {
    struct lookups lookups = elsewhere();
    lookups.options.symfs = "root";
    return lookups;
}

static void a_file_with_another_build_id_is_never_used(void **state) {
    struct built built = build("");
    assert_string_equal(by_build_id(elsewhere(), &built), "hot");
    run_ok("mkdir -p debug root$PWD && tee program debug/program root$PWD/program <impostor | wc");
    assert_contains(by_build_id(elsewhere(), &built), "another build id");
    assert_contains(by_build_id(with_debug_dir(), &built), "another build id");
    assert_contains(by_build_id(with_symfs(), &built), "another build id");
}

static void without_a_build_id_the_inode_and_the_host_decide(void **state) {
    struct built built = build("");
    assert_string_equal(by_inode(lookups_begin(THIS_MACHINE), &built), "hot");
    assert_contains(by_inode(elsewhere(), &built), "may not be the one");
    run_ok("mkdir -p root$PWD && cp program root$PWD");
    assert_string_equal(by_inode(with_symfs(), &built), "hot");
    run_ok("cat impostor >program && touch -d tomorrow program");
    assert_contains(by_inode(lookups_begin(THIS_MACHINE), &built), "may not be the one");
    run_ok("mv impostor program");
    assert_contains(by_inode(lookups_begin(THIS_MACHINE), &built), "may not be the one");
}

static void a_listed_build_id_is_not_for_the_file_that_was_replaced(void **state) {
    struct built built = build("");
    run_ok("mv impostor program");
    struct program rebuilt = program_read("program");
    struct lookups lookups = elsewhere();
    lookups_list_build_id(&lookups, rebuilt.mapping.path, rebuilt.id_text);
    lookups_open(&lookups);
    struct placement before = lookups_map(&lookups, 1, built.program.mapping);
    struct placement after = lookups_map(&lookups, 2, rebuilt.mapping);
    assert_string_equal(name_at_vaddr(&built.program, before, built.hot), "");
    assert_string_equal(name_at_vaddr(&rebuilt, after, built.hot), "bad");
    assert_string_equal(binary_build_id(after.binary), rebuilt.id_text);
    lookups_close(&lookups);
}

static void of_several_ids_for_a_path_the_one_that_fits_is_taken(void **state) {
    struct built built = build("");
    run_ok(
        "mkdir debug && mv program debug && cc -static -Wl,--build-id -Dhot=bad -o program " SPLIT);
    struct program other = program_read("program");
    struct lookups lookups = with_debug_dir();
    lookups_list_build_id(&lookups, other.mapping.path, other.id_text);
    lookups_list_build_id(&lookups, other.mapping.path, built.program.id_text);
    assert_string_equal(by_inode(lookups, &built), "hot");
}

static void debug_files_are_found_by_build_id(void **state) {
    struct built built = build("");
    run_ok("mkdir debug && objcopy --only-keep-debug program symbols && strip program");
    assert_contains(by_build_id(with_debug_dir(), &built), "stripped");
    run_ok("id=%s; install -D symbols debug/.build-id/${id::2}/${id:2}.debug",
           built.program.id_text);
    assert_string_equal(by_build_id(with_debug_dir(), &built), "hot");
    run_ok("mkdir -p root/usr/lib && mv debug root/usr/lib");
    assert_string_equal(by_build_id(with_symfs(), &built), "hot");
}

static void a_debug_link_is_checked_by_its_checksum(void **state) {
    struct built built = build("-Wl,--build-id=none");
    run_ok("mkdir .debug && objcopy --only-keep-debug program .debug/symbols &&"
           "objcopy -S --add-gnu-debuglink=.debug/symbols program");
    built.program = program_read("program");
    assert_string_equal(by_inode(lookups_begin(THIS_MACHINE), &built), "hot");
    run_ok("objcopy --only-keep-debug impostor .debug/symbols");
    assert_contains(by_inode(lookups_begin(THIS_MACHINE), &built), "stripped");
}

static void perfs_cache_serves_a_deleted_file(void **state) {
    struct built built = build("");
    run_ok("id=%s; install -D program .debug/.build-id/${id::2}/${id:2}/elf && rm program",
           built.program.id_text);
    assert_string_equal(by_build_id(elsewhere(), &built), "hot");
}

static void the_debug_file_alone_is_enough(void **state) {
    static const char *const linkers[] = {"", "-no-pie", "-Wl,-z,noseparate-code", "-fuse-ld=lld",
                                          "-fuse-ld=mold"};
    for (size_t i = 0; i < ARRAY_SIZE(linkers); i++) {
        if (run("cc %s -o program " SPLIT, linkers[i]).status)
            continue;
        struct built built = build(linkers[i]);
        run_ok("mkdir debug && objcopy --only-keep-debug program debug/program.debug; rm program");
        assert_string_equal(by_build_id(with_debug_dir(), &built), "hot");
    }
}

static void each_use_gets_a_file_that_serves_it(void **state) {
    struct built built = build("-no-pie");
    run_ok("objcopy --only-keep-debug program program.debug && strip program");
    struct lookups lookups = elsewhere();
    lookups_open(&lookups);
    struct binary *binary = lookups_map(&lookups, 1, mapping_with_build_id(&built.program)).binary;
    for (enum elf_use use = ELF_FOR_UNWINDING; use <= ELF_FOR_DEBUG_INFO; use++) {
        CLEANUP(elf_file_deinit) struct elf_file file;
        assert_true(binary_open_elf(binary, use, &file));
        assert_string_equal(basename(file.path),
                            use == ELF_FOR_DEBUG_INFO ? "program.debug" : "program");
    }
    uint64_t offset, vaddr;
    assert_true(binary_vaddr_to_offset(binary, built.hot, &offset));
    assert_string_equal(name_at(binary, offset, 0), "hot");
    assert_true(binary_offset_to_vaddr(binary, offset, &vaddr));
    assert_int_equal(vaddr, built.hot);
    lookups_close(&lookups);
}

static void only_ordinary_files_are_opened(void **state) {
    struct built built = build("");
    run_ok("rm program && mkfifo program program.debug");
    assert_contains(by_build_id(lookups_begin(THIS_MACHINE), &built), "not found");
    run_ok("rm program && mkdir program");
    assert_contains(by_inode(lookups_begin(THIS_MACHINE), &built), "not found");
}

static bool vdso_has_names(enum recorded_on machine, const char *listed_id, uint64_t start) {
    struct lookups lookups = lookups_begin(machine);
    lookups_list_build_id(&lookups, "[vdso]", listed_id);
    lookups_open(&lookups);
    struct binary *vdso =
        lookups_map(&lookups, 1, (struct mapping_record){start, 8192, .path = "[vdso]"}).binary;
    bool found = false;
    for (uint64_t offset = 0; offset < running_vdso().size; offset += 4)
        found |= strstr(name_at(vdso, offset, 0), "clock_gettime") != nullptr;
    lookups_close(&lookups);
    return found;
}

static void this_machines_vdso_serves_only_its_own_traces(void **state) {
    elf_version(EV_CURRENT);
    CLEANUP(elf_image_deinit) struct elf_image image;
    if (!elf_image_init(&image, running_vdso()) || !image.is_64_bit || !image.build_id.size)
        skip_because("needs a 64-bit vdso with a build id");
    char id[BUILD_ID_TEXT_SIZE];
    build_id_to_text(&image.build_id, id);
    uint64_t start = getauxval(AT_SYSINFO_EHDR);
    assert_true(vdso_has_names(THIS_MACHINE, "", start));
    assert_true(vdso_has_names(ANOTHER_MACHINE, id, start));
    assert_false(vdso_has_names(ANOTHER_MACHINE, "", start));
    assert_false(vdso_has_names(THIS_MACHINE, "0123456789", start));
    assert_false(vdso_has_names(THIS_MACHINE, id, 0xf7000000));
}

static void a_vdso_function_that_only_jumps_names_its_body(void **state) {
    run_ok("echo '__attribute__((noinline)) static int body(int *p) { return *p * p[7]; }"
           "int entry(int *p) { return body(p); }' >vdso.c &&"
           "cc -O2 -fno-ipa-sra -shared -nostdlib -o full vdso.c && strip -o vdso full");
    struct lookups lookups = elsewhere();
    lookups_store(&lookups, (struct fact){.file = {FILE_ELF, .path = "[vdso]"}},
                  span_of_file("vdso"));
    lookups_open(&lookups);
    struct mapping_record mapping = {0x7f0000000000, 8192, .path = "[vdso]"};
    struct binary *vdso = lookups_map(&lookups, 1, mapping).binary;
    assert_string_equal(name_at(vdso, vaddr_of("full", "body") + 1, 0), "entry");
    lookups_close(&lookups);
}

static void options_must_name_what_is_there(void **state) {
    struct lookups lookups = elsewhere();
    lookups_open(&lookups);
    const struct {
        struct symbol_options options;
        const char *message;
    } cases[] = {{{.symfs = "absent"}, "--symfs absent: No such file"},
                 {{.symfs = SPLIT}, "not a directory"},
                 {{.kallsyms = "absent"}, "--kallsyms absent: No such file"},
                 {{.kallsyms = SPLIT}, "lists no addresses"},
                 {{.debuginfod = true}, "DEBUGINFOD_URLS"}};
    struct binaries *binaries;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_fails(binaries_create(lookups.trace, &cases[i].options, &binaries),
                     cases[i].message);
    lookups_close(&lookups);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_with_another_build_id_is_never_used),
        cmocka_unit_test(without_a_build_id_the_inode_and_the_host_decide),
        cmocka_unit_test(a_listed_build_id_is_not_for_the_file_that_was_replaced),
        cmocka_unit_test(of_several_ids_for_a_path_the_one_that_fits_is_taken),
        cmocka_unit_test(debug_files_are_found_by_build_id),
        cmocka_unit_test(a_debug_link_is_checked_by_its_checksum),
        cmocka_unit_test(perfs_cache_serves_a_deleted_file),
        cmocka_unit_test(the_debug_file_alone_is_enough),
        cmocka_unit_test(each_use_gets_a_file_that_serves_it),
        cmocka_unit_test(only_ordinary_files_are_opened),
        cmocka_unit_test(this_machines_vdso_serves_only_its_own_traces),
        cmocka_unit_test(a_vdso_function_that_only_jumps_names_its_body),
        cmocka_unit_test(options_must_name_what_is_there),
    };
    return RUN_TESTS(tests);
}
