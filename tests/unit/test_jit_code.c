// Perf maps and jitdump files, and which function an address belongs to at each time.
#include <unistd.h>

#include "analyzer/symbols/jit_code.h"
#include "formats/little_endian.h"
#include "tests/support/lookups.h"

#define PID 7

static struct binary *jit_of(struct lookups *lookups, uint32_t pid, uint64_t process_start) {
    struct mapping_record code = {0x1000, MIB, .path = "//anon", .executable = true};
    struct sideband record = {PERF_RECORD_MMAP, process_start, pid, pid, .mapping = code};
    return binaries_add_mapping(lookups->binaries, &record, process_start).binary;
}

static void store_map(struct lookups *lookups, uint64_t time, const char *text) {
    lookups_store(lookups, (struct fact){.time = time, .file = {FILE_PERF_MAP, .pid = PID}},
                  span_of_text(text));
}

static void later_parts_of_a_map_replace_code_from_their_time_on(void **state) {
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    store_map(&lookups, 100, "1000 100 first name\r\nnonsense\n0x2000 0x10 old\n2000 10 new\n30");
    store_map(&lookups, 200, "00 10 was cut\n");
    store_map(&lookups, 300, "1080 100 second\n");
    lookups_open(&lookups);
    struct binary *jit = jit_of(&lookups, PID, 0);
    assert_string_equal(binary_name(jit), "[JIT] tid 7");
    assert_string_equal(name_at(jit, 0x2000, 0), "new");
    assert_string_equal(name_at(jit, 0x3000, 0), "was cut");
    assert_string_equal(name_at(jit, 0x3010, 0), "");
    assert_string_equal(name_at(jit, 0x1080, 299), "first name");
    assert_string_equal(name_at(jit, 0x1080, 300), "second");
    assert_int_equal(binary_stable_span(jit, 0).to, 300);
    assert_int_equal(binary_stable_span(jit, 400).from, 300);
    lookups_close(&lookups);
}

static void processes_with_one_pid_keep_their_own_maps(void **state) {
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    store_map(&lookups, 100, "1000 10 earlier\n2000 10 only_earlier\n");
    store_map(&lookups, 300, "1000 10 later\n");
    lookups_open(&lookups);
    struct binary *earlier = jit_of(&lookups, PID, 50);
    struct binary *later = jit_of(&lookups, PID, 200);
    assert_string_equal(name_at(earlier, 0x1000, 150), "earlier");
    assert_string_equal(name_at(later, 0x1000, 250), "later");
    assert_string_equal(name_at(later, 0x2000, 250), "");
    lookups_close(&lookups);
}

static void append_record(struct buffer *dump, uint32_t kind, uint64_t time, struct words fields,
                          const char *name) {
    append_le32(dump, kind);
    append_le32(dump, (uint32_t)(24 + 8 * fields.count + strlen(name) + 1));
    append_le64(dump, time);
    append_le64(dump, 0); // The pid and the tid.
    for (size_t i = 0; i < fields.count; i++)
        append_le64(dump, fields.items[i]);
    buffer_append(dump, name, strlen(name) + 1);
}

static void a_jitdump_moves_and_replaces_code(void **state) {
    CLEANUP(buffer_deinit) struct buffer dump = {};
    append_le32(&dump, 0x4a695444);
    append_le32(&dump, 1);
    append_le32(&dump, 40);
    buffer_repeat(&dump, 0, 28);
    append_record(&dump, 0, 10, WORDS(0x1000, 0x1000, 0x20, 1), "mover");
    append_record(&dump, 2, 15, WORDS(0x1000, 0), "lines");
    append_record(&dump, 1, 20, WORDS(0x5000, 0x1000, 0x5000, 0x20, 1), "");
    append_record(&dump, 0, 30, WORDS(0x1000, 0x1000, 0x20, 2), "successor");
    append_record(&dump, 0, 40, WORDS(0x9000, 0x9000, 0x20, 3), "cut short");
    struct lookups lookups = lookups_begin(ANOTHER_MACHINE);
    struct fact part = {.time = 1000, .file = {FILE_JITDUMP, .pid = PID}};
    lookups_store(&lookups, part, (struct span){dump.bytes, 50});
    lookups_store(&lookups, part, (struct span){dump.bytes + 50, dump.size - 53});
    lookups_open(&lookups);
    struct binary *jit = jit_of(&lookups, PID, 0);
    assert_string_equal(name_at(jit, 0x1000, 15), "mover");
    assert_string_equal(name_at(jit, 0x501f, 25), "mover");
    assert_string_equal(name_at(jit, 0x1000, 30), "successor");
    assert_string_equal(name_at(jit, 0x9000, 50), "");
    lookups_close(&lookups);
}

static const char *name_from_local_map(enum recorded_on machine) {
    struct lookups lookups = lookups_begin(machine);
    lookups_open(&lookups);
    const char *name = name_at(jit_of(&lookups, (uint32_t)getpid(), 0), 0x1000, 0);
    lookups_close(&lookups);
    return name;
}

static void a_map_in_tmp_serves_only_this_machine_and_boot(void **state) {
    run_ok("echo 1000 10 local >/tmp/perf-%d.map", getpid());
    const char *here = name_from_local_map(THIS_MACHINE);
    const char *elsewhere = name_from_local_map(ANOTHER_MACHINE);
    run_ok("touch -d 2001-01-01 /tmp/perf-%d.map", getpid());
    const char *stale = name_from_local_map(THIS_MACHINE);
    run_ok("rm /tmp/perf-%d.map", getpid());
    assert_string_equal(here, "local");
    assert_string_equal(elsewhere, "");
    assert_string_equal(stale, "");
}

struct placed {
    uint64_t time;
    struct function function;
};

static const char *slow_find(const struct placed *all, size_t count, uint64_t address,
                             uint64_t time) {
    const struct placed *best = nullptr;
    for (const struct placed *each = all; each < all + count; each++) {
        if (address - each->function.offset >= each->function.size)
            continue;
        if (!best || each->time == best->time ||
            (each->time > best->time ? each->time <= time : best->time > time))
            best = each;
    }
    return best ? best->function.name : "";
}

static const char *quick_find(const struct jit_code *code, uint64_t address, uint64_t time) {
    struct function function;
    return jit_code_find(code, address, time, &function) ? function.name : "";
}

static void random_overlaps_agree_with_a_plain_search(void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct placed all[40];
        size_t count = random_below(&seed, ARRAY_SIZE(all));
        struct jit_code *code = jit_code_create();
        for (size_t i = 0; i < count; i++) {
            all[i].time = random_below(&seed, 20);
            all[i].function.name = arena_format(test_arena(), "%zu", i);
            all[i].function.offset = random_below(&seed, 200);
            all[i].function.size = random_below(&seed, round % 2 ? 100 : 10);
            jit_code_add(code, all[i].time, all[i].function);
        }
        jit_code_finish(code);
        for (uint64_t address = 0; address < 300; address++) {
            uint64_t time = random_below(&seed, 22);
            const char *expected = slow_find(all, count, address, time);
            struct time_span stable = jit_code_stable_span(code, time);
            assert_string_equal(quick_find(code, address, time), expected);
            assert_string_equal(quick_find(code, address, stable.from), expected);
            assert_string_equal(quick_find(code, address, stable.to - 1), expected);
        }
        jit_code_destroy(code);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_parts_of_a_map_replace_code_from_their_time_on),
        cmocka_unit_test(processes_with_one_pid_keep_their_own_maps),
        cmocka_unit_test(a_jitdump_moves_and_replaces_code),
        cmocka_unit_test(a_map_in_tmp_serves_only_this_machine_and_boot),
        cmocka_unit_test(random_overlaps_agree_with_a_plain_search),
    };
    return RUN_TESTS(tests);
}
