// The parts of the recorder that need no kernel.
#include "recorder/capture/proc.h"
#include "recorder/capture/target.h"
#include "recorder/events/ring.h"
#include "recorder/events/spec.h"
#include "tests/support/testing.h"

static void a_ring_is_read_across_its_end(void **state) {
    // Three records: one word, then three words around the end, then one word.
    const struct perf_event_header data[8] = {{22}, {3, 0, 8}, [5] = {1, 0, 8}, {2, 0, 24}, {21}};
    struct perf_event_mmap_page control = {.data_tail = 64 + 40, .data_head = 128 + 16};
    struct ring ring = {.control = &control, .data = (const uint8_t *)data, sizeof data};
    CLEANUP(buffer_deinit) struct buffer wrapped = {};
    struct span oldest = ring_peek(&ring, &wrapped);
    assert_ptr_equal(oldest.bytes, &data[5]);
    assert_int_equal(oldest.size, 24);
    ring_release(&ring, 8);
    oldest = ring_peek(&ring, &wrapped);
    const struct perf_event_header whole[] = {{2, 0, 24}, {21}, {22}};
    assert_int_equal(oldest.size, sizeof whole);
    assert_memory_equal(oldest.bytes, whole, sizeof whole);
    ring_release(&ring, oldest.size);
    oldest = ring_peek(&ring, &wrapped);
    assert_ptr_equal(oldest.bytes, &data[1]);
    assert_int_equal(oldest.size, 8);
}

static void cpu_lists_keep_their_holes(void **state) {
    struct target_choice choice = {.all_cpus = true};
    CLEANUP(target_deinit) struct target target;
    assert_ok(target_init(&target, &choice, "0-2,5,7-8\n"));
    assert_int_equal(target.cpus.count, 6);
    AUTO_FREE char *list = format_cpu_list(&target.cpus);
    assert_string_equal(list, "0-2,5,7-8");
    choice.cpus = (u32_vector){(uint32_t[]){8, 4}, 2};
    CLEANUP(target_deinit) struct target in_a_hole;
    assert_fails(target_init(&in_a_hole, &choice, "0-2,5,7-8\n"), "CPU 4 is not online");
}

static struct perf_event_attr parsed(const char *text) {
    struct perf_event_attr attr = {};
    assert_ok(event_spec_parse(text, &(struct tracefs){}, &attr));
    return attr;
}

static void events_have_perfs_names(void **state) {
    assert_int_equal(parsed("cs").config, PERF_COUNT_SW_CONTEXT_SWITCHES);
    assert_int_equal(parsed("ref-cycles").config, PERF_COUNT_HW_REF_CPU_CYCLES);
    assert_int_equal(parsed("LLC-store-misses").type, PERF_TYPE_HW_CACHE);
    assert_int_equal(parsed("LLC-store-misses").config, 0x10102);
    struct perf_event_attr raw = parsed("r01c2:upp");
    assert_true(raw.type == PERF_TYPE_RAW && raw.config == 0x1c2 && raw.precise_ip == 2);
    assert_true(raw.exclude_kernel && !raw.exclude_user);
    assert_true(parsed("cycles:k").exclude_user);
}

static void maps_give_their_executable_lines(void **state) {
    char lines[] = "1000-2000 r--p 00000000 fe:01 42    /bin/a b\n"
                   "2000-5000 r-xp 00001000 fe:01 42    /bin/a b (deleted)\n"
                   "7000-8000 rwxp 00000000 00:00 0 \n";
    char *text = lines;
    struct mapping_record mapping;
    assert_true(proc_next_executable_mapping(&text, &mapping));
    assert_true(mapping.start == 0x2000 && mapping.size == 0x3000 && mapping.file_offset == 0x1000);
    assert_true(mapping.device_major == 0xfe && mapping.device_minor == 1 && mapping.inode == 42);
    assert_string_equal(mapping.path, "/bin/a b (deleted)");
    assert_true(proc_next_executable_mapping(&text, &mapping));
    assert_string_equal(mapping.path, "//anon");
    assert_false(proc_next_executable_mapping(&text, &mapping));
    AUTO_FREE char *cut_short = string_copy("400000\n400000-401000 r-x");
    text = cut_short;
    assert_false(proc_next_executable_mapping(&text, &mapping));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_is_read_across_its_end),
        cmocka_unit_test(cpu_lists_keep_their_holes),
        cmocka_unit_test(events_have_perfs_names),
        cmocka_unit_test(maps_give_their_executable_lines),
    };
    return RUN_TESTS(tests);
}
