// Chunks whose times and stack copies are stored apart from their records.
#include "formats/cgz_split.h"
#include "formats/sample.h"
#include "tests/support/example_cgz.h"
#include "tests/support/trace_checks.h"

#define NO_STACK ((struct span){0})

static void assert_same_bytes(struct span actual, struct span expected) {
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.bytes, expected.bytes, expected.size);
}

// Its time is word 1. A stack copy has `room` bytes, of which `filled` count.
static struct span emit_record(struct emitter *emitter, uint64_t time, size_t room, size_t filled) {
    size_t start = emit_header(emitter, PERF_RECORD_SAMPLE, 0);
    emit(emitter, 8, time);
    emit(emitter, 8, room);
    size_t copy = emitter->out.size;
    buffer_repeat(&emitter->out, 's', filled);
    buffer_repeat(&emitter->out, room - filled < 8 ? 0 : 'X', room - filled);
    emit(emitter, room ? 8 : 0, filled);
    emit(emitter, 8, 42);
    emit_size(emitter, start);
    return room ? (struct span){emitter->out.bytes + copy, filled} : NO_STACK;
}

static void any_times_and_stacks_come_back(void **state) {
    CLEANUP(cgz_split_deinit) struct cgz_split split = {0};
    struct emitter given = {0}, expected = {0};
    uint64_t seed = 1, time = 0;
    for (int i = 0; i < 5000; i++) {
        // Steps of every width, and some backwards.
        time += random_below(&seed, UINT64_C(1) << random_below(&seed, 63)) - 100;
        size_t room = random_below(&seed, 2) * 8 * random_below(&seed, 400);
        size_t filled = random_below(&seed, 4) ? random_below(&seed, room + 1) : 0;
        given.out.size = 0;
        struct span stack = emit_record(&given, time, room, filled);
        cgz_split_add(&split, buffer_span(&given.out), i % 7 != 0, stack);
        emit_record(&expected, time, (filled + 7) / 8 * 8, filled);
    }
    cgz_split_finish(&split);
    assert_true(cgz_join_times(&split.records));
    AUTO_BUFFER joined = {0};
    buffer_repeat(&joined, 0, split.records.size);
    buffer_append(&joined, split.stacks.bytes, split.stacks.size);
    assert_true(cgz_join_stacks(buffer_span(&split.records), &joined));
    assert_same_bytes(buffer_span(&joined), buffer_span(&expected.out));
    buffer_deinit(&given.out);
    buffer_deinit(&expected.out);
}

static void the_layout_is_the_documented_one(void **state) {
    CLEANUP(cgz_split_deinit) struct cgz_split split = {0};
    struct emitter given = {0};
    struct span stack = emit_record(&given, 0x0504030201, 32, 3);
    cgz_split_add(&split, buffer_span(&given.out), 1, stack);
    cgz_split_finish(&split);
    const uint8_t first[] = {9, [6] = 32, [11] = 4, 5, [24] = 42, [32] = 1, 1, 2, 3, 1, 0, 0, 0};
    const uint8_t second[16] = {[4] = 16, [6] = 3, [8] = 's', 's', 's'};
    assert_same_bytes(buffer_span(&split.records), (struct span){first, sizeof first});
    assert_same_bytes(buffer_span(&split.stacks), (struct span){second, sizeof second});
    buffer_deinit(&given.out);
}

static void save_example(struct buffer *file) {
    AUTO_BUFFER list = {0};
    example_split_cgz(&list);
    pack_chunks(buffer_span(&list), file);
}

// Checks each of the example's samples, and says how many bytes of stack it has.
static size_t stack_size_in(const struct trace *trace, bool skips_stacks) {
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {.skips_stacks = skips_stacks};
    struct cursor records = cursor_over(trace_read_records(trace, 0, &reader));
    size_t count = 0, size = 0;
    for (struct record record; record_next(&records, &record); count++) {
        struct sample sample = {0};
        assert_true(sample_decode_head(&trace->events, &record, &sample) &&
                    sample_decode_tail(&sample));
        assert_int_equal(sample.origin.time, EXAMPLE_TIME(count));
        assert_int_equal(sample.cgroup, 42);
        if (sample.stack.size)
            assert_memory_equal(sample.stack.bytes, "a stack's", sample.stack.size);
        size += sample.stack.size;
    }
    assert_int_equal(count, SPLIT_EXAMPLE_SAMPLES);
    return size;
}

static void a_reader_may_skip_the_stacks(void **state) {
    AUTO_BUFFER file = {0};
    save_example(&file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_int_equal(stack_size_in(trace, false), 8 * SPLIT_EXAMPLE_SAMPLES);
    assert_int_equal(stack_size_in(trace, true), 0);
    assert_string_equal(notes_text(trace->damage), "");
}

static void damaged_stacks_leave_their_samples(void **state) {
    AUTO_BUFFER file = {0};
    save_example(&file);
    AUTO_TRACE whole = trace_of_bytes(&file);
    file.bytes[whole->chunks.items[0].offset + whole->chunks.items[0].packed_size - 1] ^= 1;
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_int_equal(stack_size_in(trace, false), 0);
    assert_contains(notes_text(trace->damage), "its stack copies are left out");
}

static void damage_at_any_byte_is_noted_or_harmless(void **state) {
    AUTO_BUFFER file = {0};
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_times_and_stacks_come_back),
        cmocka_unit_test(the_layout_is_the_documented_one),
        cmocka_unit_test(a_reader_may_skip_the_stacks),
        cmocka_unit_test(damaged_stacks_leave_their_samples),
        cmocka_unit_test(damage_at_any_byte_is_noted_or_harmless),
    };
    return RUN_TESTS(tests);
}
