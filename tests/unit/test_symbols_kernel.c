// The kernel, its modules and its generated code.
#include "analyzer/symbols/origin.h"
#include "formats/running_kernel.h"
#include "tests/support/programs.h"

#define TEXT 0xffffffff81000000
#define MODULE 0xffffffffc0100000
#define BPF 0xffffffffc0800000
#define SLIDE 0x1e000000
#define KERNEL_ID "00112233445566778899aabbccddeeff00112233"

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
                               "ffffffff81000000 T _text\n"
                               "ffffffff81000100 t __do_sys_getpid\n"
                               "ffffffff81000100 T __x64_sys_getpid\n"
                               "ffffffff81000200 W schedule\n"
                               "ffffffff81000300 D some_data\n"
                               "ffffffff83000000 t boot_only\n"
                               "ffffffffc0100080 t crypt_map\t[dm_crypt]\n"
                               "ffffffffc0100000 t crypt_ctr\t[dm_crypt]\n"
                               "ffffffffc0800000 t bpf_prog_0123_old\t[bpf]";

static void map_kernel_code(struct lookups *lookups, const char *path, uint64_t start) {
    struct mapping_record mapping = {start, MIB, *path == '[' ? start : 0, .path = path};
    binaries_add_kernel_code(lookups->binaries,
                             &(struct sideband){PERF_RECORD_MMAP, .mapping = mapping});
}

static void open_kernel(struct lookups *lookups, uint64_t text, uint64_t module) {
    lookups_open(lookups);
    map_kernel_code(lookups, "[kernel.kallsyms]_text", text);
    map_kernel_code(lookups, "/lib/modules/6.1/dm-crypt.ko.xz", module);
    binaries_prefetch_kernel(lookups->binaries);
}

// "BINARY FUNCTION"
static const char *place_of(const struct lookups *lookups, uint64_t address, uint64_t time) {
    struct binary *binary = binaries_find_kernel_code(lookups->binaries, address);
    return binary ? arena_format(test_arena(), "%s %s", binary_name(binary),
                                 name_at(binary, address, time))
                  : "";
}

#define assert_place(lookups, address, place)                                                      \
    assert_string_equal(place_of(lookups, address, 0), place)

static void the_trace_carries_kallsyms(void **state) {
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    lookups_store(&lookups, (struct fact){.file = {FILE_KALLSYMS}}, span_of_text(kallsyms));
    open_kernel(&lookups, TEXT, MODULE);
    assert_place(&lookups, TEXT + 0x1ff, "[kernel.kallsyms] __x64_sys_getpid");
    assert_place(&lookups, TEXT + 0x200, "[kernel.kallsyms] schedule");
    assert_place(&lookups, TEXT + 0x300, "[kernel.kallsyms] ");
    assert_place(&lookups, TEXT + 0x2000010, "[kernel.kallsyms] boot_only");
    assert_place(&lookups, MODULE + 0x7f, "[dm_crypt] crypt_ctr");
    assert_place(&lookups, MODULE + 0x80, "[dm_crypt] crypt_map");
    assert_place(&lookups, BPF + 8, "[bpf] bpf_prog_0123_old");
    assert_place(&lookups, MODULE + 2 * MIB, "");
    lookups_close(&lookups);
}

static void a_cached_table_of_another_boot_serves_only_the_kernel(void **state) {
    run_ok("id=" KERNEL_ID "; mkdir -p .debug/.build-id/${id::2}/${id:2} &&"
           "echo '%s' >.debug/.build-id/${id::2}/${id:2}/kallsyms",
           kallsyms);
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    lookups_list_build_id(&lookups, "[kernel.kallsyms]", KERNEL_ID);
    open_kernel(&lookups, TEXT + SLIDE, MODULE - 4096);
    assert_place(&lookups, TEXT + SLIDE + 0x210, "[kernel.kallsyms] schedule");
    assert_place(&lookups, MODULE + 0x80, "[dm_crypt] ");
    assert_place(&lookups, BPF + 8, "");
    lookups_close(&lookups);
    run_ok("rm -r .debug");
}

static void the_option_reads_a_32_bit_table(void **state) {
    run_ok("printf 'c1000000 T _text\\nc10000a0 T schedule\\n' >table");
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    lookups.options.kallsyms = "table";
    open_kernel(&lookups, 0xc2000000, 0xf8000000);
    assert_place(&lookups, 0xc20000a0, "[kernel.kallsyms] schedule");
    lookups_close(&lookups);
}

static bool running_kernel_is_used(enum recorded_on machine, const char *id, uint64_t slide) {
    const char *find = "awk '$3 == \"%s\" { print $1 }' /proc/kallsyms";
    uint64_t text = strtoull(run_ok(find, "_stext"), nullptr, 16);
    uint64_t schedule = strtoull(run_ok(find, "schedule"), nullptr, 16);
    if (!text)
        skip_because("the kernel hides its addresses");
    struct lookups lookups = lookups_begin(machine);
    lookups_list_build_id(&lookups, "[kernel.kallsyms]", id);
    lookups_open(&lookups);
    // Some aarch64 kernels do not list _text.
    map_kernel_code(&lookups, "[kernel.kallsyms]_stext", text + slide);
    binaries_prefetch_kernel(lookups.binaries);
    struct binary *kernel = binaries_find_kernel_code(lookups.binaries, text + slide);
    const char *name = name_at(kernel, schedule + slide, 0);
    assert_string_equal(name, binary_missing_reason(kernel) ? "" : "schedule");
    lookups_close(&lookups);
    return *name;
}

static void this_machines_kernel_serves_only_its_own_traces(void **state) {
    char id[BUILD_ID_TEXT_SIZE];
    struct build_id running = running_kernel_build_id();
    build_id_to_text(&running, id);
    if (!*id)
        skip_because("the kernel has no build id");
    assert_true(running_kernel_is_used(THIS_MACHINE, "", 0));
    assert_true(running_kernel_is_used(ANOTHER_MACHINE, id, SLIDE));
    assert_false(running_kernel_is_used(ANOTHER_MACHINE, "", 0));
    assert_false(running_kernel_is_used(THIS_MACHINE, "", SLIDE));
    assert_false(running_kernel_is_used(THIS_MACHINE, KERNEL_ID, 0));
}

static void vmlinux_and_module_files_serve_by_build_id(void **state) {
    skip_without_program("xz");
    run_ok("mkdir -p debug && echo 'void _text(void) {} void schedule(void) {}' >kernel.c &&"
           "cc -nostdlib -static -Wl,--build-id,-e,_text -o debug/vmlinux kernel.c &&"
           "cc -c -ffunction-sections -D_text=crypt_ctr -Dschedule=crypt_map kernel.c &&"
           "ld -r --build-id -o module kernel.o && xz -c module >debug/dm-crypt.ko.xz &&"
           "ld -e crypt_ctr -o linked kernel.o");
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    vector_push(&lookups.options.debug_dirs, string_copy("debug"));
    struct program kernel = program_read("debug/vmlinux");
    struct program module = program_read("module");
    lookups_list_build_id(&lookups, "[kernel.kallsyms]", kernel.id_text);
    lookups_list_build_id(&lookups, "/lib/modules/6.1/dm-crypt.ko.xz", module.id_text);
    open_kernel(&lookups, TEXT, MODULE);
    uint64_t schedule = vaddr_of("debug/vmlinux", "schedule") - vaddr_of("debug/vmlinux", "_text");
    uint64_t map = vaddr_of("linked", "crypt_map") - vaddr_of("linked", "crypt_ctr");
    assert_place(&lookups, TEXT + schedule, "[kernel.kallsyms] schedule");
    assert_place(&lookups, MODULE, "[dm_crypt] crypt_ctr");
    assert_place(&lookups, MODULE + map, "[dm_crypt] crypt_map");
    lookups_close(&lookups);
}

static void load_program(struct lookups *lookups, uint64_t time, uint64_t address,
                         const char *name) {
    binaries_add_kernel_code(
        lookups->binaries,
        &(struct sideband){PERF_RECORD_KSYMBOL, time, .ksymbol = {address, 0x100, .name = name}});
}

static void bpf_programs_may_reuse_addresses(void **state) {
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    open_kernel(&lookups, TEXT, MODULE);
    load_program(&lookups, 10, BPF, "bpf_prog_alone");
    load_program(&lookups, 10, BPF + 0x1000, "bpf_prog_first");
    load_program(&lookups, 20, BPF + 0x1040, "bpf_prog_second");
    assert_place(&lookups, BPF + 0xff, "bpf_prog_alone bpf_prog_alone");
    assert_place(&lookups, BPF + 0x100, "");
    assert_string_equal(place_of(&lookups, BPF + 0x1080, 19), "[bpf] bpf_prog_first");
    assert_string_equal(place_of(&lookups, BPF + 0x1080, 20), "[bpf] bpf_prog_second");
    lookups_close(&lookups);
}

static void a_report_tells_bpf_programs_apart_by_time(void **state) {
    struct synthetic *trace = synthetic_create("bpf.cgz");
    synthetic_clock(trace);
    static const char *const names[] = {"bpf_prog_first", "bpf_prog_other"};
    for (uint64_t i = 0; i < 2; i++) {
        struct synthetic_sample sample = {
            .time = 100 + 100 * i, .pid = 5, .ip = BPF + 8, .period = 1 + i};
        synthetic_sideband(trace, (struct sideband){PERF_RECORD_KSYMBOL, sample.time,
                                                    .ksymbol = {BPF, 0x100, .name = names[i]}});
        synthetic_sample(trace, sample);
    }
    synthetic_finish(trace);
    const char *folded = run_ok("cganalyze bpf.cgz --format folded");
    assert_contains(folded, ";bpf_prog_first 1\n");
    assert_contains(folded, ";bpf_prog_other 2\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_trace_carries_kallsyms),
        cmocka_unit_test(a_cached_table_of_another_boot_serves_only_the_kernel),
        cmocka_unit_test(the_option_reads_a_32_bit_table),
        cmocka_unit_test(this_machines_kernel_serves_only_its_own_traces),
        cmocka_unit_test(vmlinux_and_module_files_serve_by_build_id),
        cmocka_unit_test(bpf_programs_may_reuse_addresses),
        cmocka_unit_test(a_report_tells_bpf_programs_apart_by_time),
    };
    return RUN_TESTS(tests);
}
