// Chunks whose times, call chains and stack copies are stored apart from their records.
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#include "formats/cgz_split.h"
#include "formats/sample.h"
#include "src/file.h"
#include "tests/support/example_cgz.h"
#include "tests/support/trace_checks.h"

struct shape {
    uint64_t time; // Word 1. Word 2 is the IP.
    struct span chain;
    struct span copy;
    size_t room; // For the copy.
};

static void assert_same_bytes(struct span actual, struct span expected) {
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.bytes, expected.bytes, expected.size);
}

static struct record_parts emit_record(struct emitter *emitter, struct shape shape) {
    size_t start = emit_header(emitter, PERF_RECORD_SAMPLE, 0), filled = shape.copy.size;
    emit(emitter, 8, shape.time);
    emit(emitter, 8, 7);
    emit(emitter, 8, shape.chain.size / 8);
    size_t chain = emitter->out.size;
    buffer_append(&emitter->out, shape.chain.bytes, shape.chain.size);
    emit(emitter, 8, shape.room);
    size_t copy = emitter->out.size;
    buffer_append(&emitter->out, shape.copy.bytes, filled);
    buffer_repeat(&emitter->out, shape.room - filled < 8 ? 0 : 'X', shape.room - filled);
    emit(emitter, shape.room ? 8 : 0, filled);
    emit(emitter, 8, 42);
    emit_size(emitter, start);
    const uint8_t *bytes = emitter->out.bytes;
    return (struct record_parts){{bytes + start, emitter->out.size - start},
                                 1,
                                 {bytes + chain, shape.chain.size},
                                 {shape.room ? bytes + copy : nullptr, filled}};
}

// Reads the frames as a chunk of a file.
static const char *restore(const struct span *frames, size_t count, size_t size,
                           struct buffer *records) {
    CLEANUP(cgz_packer_deinit) struct cgz_packer packer = {.level = 1};
    struct cgz_packed packed = {{.size = (uint32_t)size}};
    AUTO_CLOSE int fd = memfd_create("chunk", MFD_CLOEXEC);
    assert_ok(cgz_pack(&packer, frames, count, &packed));
    assert_ok(cgz_write(&(struct cgz_writer){fd}, &packed));
    buffer_deinit(&packed.bytes);
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {};
    struct trace_chunk chunk = {fd,
                                CGZ_HEADER_SIZE,
                                packed.header.size,
                                packed.header.packed_size,
                                .digest = packed.header.digest,
                                CGZ_SPLIT_RECORDS};
    records->size = 0;
    return chunk_load(&reader, &chunk, records);
}

// The stack changes in a few places, to words that are new or not, and is copied from anywhere.
static void add_random_record(struct cgz_split *split, uint64_t *seed, struct emitter *expected) {
    static uint64_t stack[16384], time;
    for (size_t changes = random_below(seed, 4000); changes--;)
        stack[random_below(seed, ARRAY_SIZE(stack))] =
            random_below(seed, random_below(seed, 2) ? 50 : UINT64_MAX);
    // Steps of every width, and some backwards.
    time += random_below(seed, UINT64_C(1) << random_below(seed, 63)) - 100;
    const uint8_t *top = (const uint8_t *)stack + 4 * random_below(seed, 2000);
    size_t room =
        random_below(seed, 2) * 8 * random_below(seed, random_below(seed, 20) ? 400 : 8100);
    size_t filled = random_below(seed, 4) ? random_below(seed, room + 1) : 0;
    struct shape shape = {time, {top, 8 * random_below(seed, 6)}, {top, filled}, room};
    struct emitter given = {};
    struct record_parts parts = emit_record(&given, shape);
    parts.time_word = random_below(seed, 7) != 0;
    parts.chain.size *= random_below(seed, 5) != 0;
    parts.copy_address = (uint64_t)(top - (const uint8_t *)stack) - 4000;
    cgz_split_add(split, &parts);
    buffer_deinit(&given.out);
    shape.room = (filled + 7) / 8 * 8;
    emit_record(expected, shape);
}

// The second chunk has more distinct words than codes can name.
static void any_times_chains_and_copies_come_back(void **state) {
    CLEANUP(cgz_split_deinit) struct cgz_split split = {};
    AUTO_BUFFER records = {};
    uint64_t seed = 1;
    const size_t counts[] = {300, 5000, 1, 20};
    for (size_t chunk = 0; chunk < ARRAY_SIZE(counts); chunk++) {
        struct emitter expected = {};
        for (size_t i = 0; i < counts[chunk]; i++)
            add_random_record(&split, &seed, &expected);
        assert_int_equal(cgz_split_size(&split), expected.out.size);
        struct span frames[SPLIT_FRAMES];
        size_t count = cgz_split_finish(&split, frames);
        assert_true(chunk != 1 || frames[SPLIT_WORDS].size / 8 > UINT16_MAX);
        assert_null(restore(frames, count, expected.out.size, &records));
        assert_same_bytes(buffer_span(&records), buffer_span(&expected.out));
        buffer_deinit(&expected.out);
        cgz_split_clear(&split);
    }
}

static void the_layout_is_the_documented_one(void **state) {
    CLEANUP(cgz_split_deinit) struct cgz_split split = {};
    struct emitter given = {};
    const uint64_t chain[] = {5, 9}, copy[] = {'a', 0, 'a', 'b'};
    struct shape shape = {
        0x0504030201, {(const uint8_t *)chain, 16}, {(const uint8_t *)copy, 27}, 48};
    struct record_parts parts = emit_record(&given, shape);
    parts.copy_address = 8 * 3;
    cgz_split_add(&split, &parts);
    struct span frames[SPLIT_FRAMES];
    assert_int_equal(cgz_split_finish(&split, frames), 5);
    const uint8_t records[] = {9, [6] = 48, [11] = 4, 5, [16] = 7, [40] = 42, [48] = 1,
                               1, 2,        3,        1, 0,        0,         0};
    const uint8_t chains[24] = {[4] = 24, [6] = 2, [8] = 5, [16] = 2};
    const uint8_t copies[18] = {[4] = 48, [6] = 27, [8] = 3, [10] = 0x0d};
    const uint8_t codes[6] = {[2] = 1}, words[16] = {'a', [8] = 'b'};
    assert_same_bytes(frames[0], (struct span){records, sizeof records});
    assert_same_bytes(frames[1], (struct span){chains, sizeof chains});
    assert_same_bytes(frames[2], (struct span){copies, sizeof copies});
    assert_same_bytes(frames[3], (struct span){codes, sizeof codes});
    assert_same_bytes(frames[4], (struct span){words, sizeof words});
    buffer_deinit(&given.out);
}

static void records_must_have_the_size_of_their_chunk(void **state) {
    CLEANUP(cgz_split_deinit) struct cgz_split split = {};
    struct emitter given = {};
    static const uint8_t zeroes[8192];
    struct record_parts parts = emit_record(&given, (struct shape){.copy = {zeroes, 8192}, 8192});
    cgz_split_add(&split, &parts);
    struct span frames[SPLIT_FRAMES];
    size_t count = cgz_split_finish(&split, frames);
    AUTO_BUFFER records = {};
    assert_null(restore(frames, count, parts.whole.size, &records));
    assert_string_equal(restore(frames, count, parts.whole.size - 1, &records),
                        "its stack copies are malformed");
    assert_string_equal(restore(frames, SPLIT_COPIES, parts.whole.size, &records),
                        "its frames do not add up");
    buffer_deinit(&given.out);
}

static void save_example(struct buffer *file) {
    AUTO_BUFFER list = {};
    example_split_cgz(&list);
    pack_chunks(buffer_span(&list), file);
}

// Checks each of the example's samples, and says how much of its stack it has.
static const char *stacks_in(const struct trace *trace, enum sample_detail detail) {
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {detail};
    struct cursor records = cursor_over(trace_read_records(trace, 0, &reader));
    size_t count = 0, addresses = 0, bytes = 0;
    for (struct record record; record_next(&records, &record); count++) {
        struct sample sample = {};
        assert_true(sample_decode_head(&trace->events, &record, &sample) &&
                    sample_decode_tail(&sample));
        assert_int_equal(sample.origin.time, EXAMPLE_TIME(count));
        assert_int_equal(sample.cgroup, 42);
        if (sample.chain.count)
            assert_int_equal(sample.chain.items[1], sample.ip);
        if (sample.stack.size)
            assert_memory_equal(sample.stack.bytes, "a stack's", sample.stack.size);
        addresses += sample.chain.count;
        bytes += sample.stack.size;
    }
    assert_int_equal(count, SPLIT_EXAMPLE_SAMPLES);
    static char text[64];
    snprintf(text, sizeof text, "%zu addresses, %zu bytes", addresses / count, bytes / count);
    return text;
}

static void a_reader_may_skip_copies_and_chains(void **state) {
    AUTO_BUFFER file = {};
    save_example(&file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_string_equal(stacks_in(trace, WHOLE_SAMPLES), "3 addresses, 8 bytes");
    assert_string_equal(stacks_in(trace, WITHOUT_COPIES), "3 addresses, 0 bytes");
    assert_string_equal(stacks_in(trace, WITHOUT_CHAINS), "0 addresses, 0 bytes");
    assert_string_equal(notes_text(trace->damage), "");
}

static void assert_damaged_frame_leaves(enum split_frame frame, const char *stacks) {
    AUTO_BUFFER file = {};
    save_example(&file);
    AUTO_TRACE whole = trace_of_bytes(&file);
    size_t end = whole->chunks.items[0].offset;
    for (size_t i = 0; i <= frame; i++)
        end += ZSTD_findFrameCompressedSize(file.bytes + end, file.size - end);
    file.bytes[end - 5] ^= 1;
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_string_equal(stacks_in(trace, WHOLE_SAMPLES), stacks);
    assert_contains(notes_text(trace->damage), "its stacks are left out");
}

static void damaged_stacks_leave_their_samples(void **state) {
    assert_damaged_frame_leaves(SPLIT_CHAINS, "0 addresses, 0 bytes");
    for (enum split_frame frame = SPLIT_COPIES; frame < SPLIT_FRAMES; frame++)
        assert_damaged_frame_leaves(frame, "3 addresses, 0 bytes");
}

static void damage_cannot_turn_a_checksum_off(void **state) {
    AUTO_BUFFER file = {};
    save_example(&file);
    AUTO_TRACE whole = trace_of_bytes(&file);
    file.bytes[whole->chunks.items[0].offset + 4] ^= 4;
    AUTO_TRACE trace = trace_of_bytes(&file);
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {SAMPLE_HEADS};
    assert_int_equal(trace_read_records(trace, 0, &reader).size, 0);
    assert_contains(notes_text(trace->damage), "no checksum");
}

static void damage_at_any_byte_is_noted_or_harmless(void **state) {
    AUTO_BUFFER file = {};
    save_example(&file);
    AUTO_TRACE whole = trace_of_bytes(&file);
    const struct trace_chunk *chunk = whole->chunks.items;
    for (size_t i = chunk->offset; i < chunk->offset + chunk->packed_size; i++) {
        file.bytes[i] ^= 0x10;
        AUTO_TRACE trace = trace_of_bytes(&file);
        uint64_t hash = read_contents(trace).hash;
        assert_true(trace->damage->lines.count || hash == read_contents(whole).hash);
        file.bytes[i] ^= 0x10;
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_times_chains_and_copies_come_back),
        cmocka_unit_test(the_layout_is_the_documented_one),
        cmocka_unit_test(records_must_have_the_size_of_their_chunk),
        cmocka_unit_test(a_reader_may_skip_copies_and_chains),
        cmocka_unit_test(damaged_stacks_leave_their_samples),
        cmocka_unit_test(damage_cannot_turn_a_checksum_off),
        cmocka_unit_test(damage_at_any_byte_is_noted_or_harmless),
    };
    return RUN_TESTS(tests);
}
