// The .cgz container: what is written is read back, and what a later release may add is handled.
#include "formats/little_endian.h"
#include "tests/support/example_cgz.h"
#include "tests/support/trace_checks.h"

#define SAMPLES 6

// The example with one more chunk before its end.
static void example_with(struct cgz_header header, struct span payload, struct buffer *file) {
    AUTO_BUFFER list = {};
    example_cgz((struct example_form){SAMPLES, .killed = true}, &list);
    list_chunk(&list, header, payload);
    list_chunk(&list, (struct cgz_header){.kind = CGZ_END}, (struct span){});
    pack_chunks(buffer_span(&list), file);
}

static void pack_example(struct example_form form, struct buffer *file) {
    AUTO_BUFFER list = {};
    example_cgz(form, &list);
    pack_chunks(buffer_span(&list), file);
}

static struct trace_contents expected_contents() {
    struct trace_contents contents = example_contents(SAMPLES);
    contents.blob_size = strlen(EXAMPLE_BLOB);
    contents.hash += hash_bytes(EXAMPLE_BLOB, strlen(EXAMPLE_BLOB));
    return contents;
}

static void either_byte_order_reads_like_the_perf_data(void **state) {
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        AUTO_BUFFER file = {};
        pack_example((struct example_form){SAMPLES, .big_endian = big_endian}, &file);
        AUTO_TRACE trace = trace_of_bytes(&file);
        assert_whole(trace, expected_contents());
        assert_string_equal(trace->events.list.items[1].name, "second");
        assert_string_equal(trace_property(trace, "hostname"), "host");
        assert_int_equal(trace->chunks.items[0].ring, 3);
    }
}

static void the_event_table_survives_a_round_trip(void **state) {
    AUTO_BUFFER file = {};
    pack_example((struct example_form){SAMPLES}, &file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    vector_push(&trace->events.list.items[1].ids, 33);
    AUTO_BUFFER table = {};
    event_table_encode(&trace->events, &table);
    example_with((struct cgz_header){.kind = CGZ_EVENTS}, buffer_span(&table), &file);
    AUTO_TRACE extended = trace_of_bytes(&file);
    assert_whole(extended, expected_contents());
    const struct event *event = event_by_id(&extended->events, 33);
    assert_string_equal(event->name, "second");
    assert_int_equal(event->leader, 0);
    assert_memory_equal(&event->attr, &trace->events.list.items[1].attr, sizeof event->attr);
}

static void it_is_a_zstd_stream_and_reads_from_a_pipe(void **state) {
    skip_without_program("zstd");
    AUTO_BUFFER file = {};
    pack_example((struct example_form){SAMPLES}, &file);
    save_bytes("trace.cgz", buffer_span(&file));
    run_ok("zstd -qt trace.cgz");
    run_ok("mkfifo fifo; timeout 20 sh -c 'cat trace.cgz >fifo' &>/dev/null &");
    AUTO_TRACE trace = trace_of_path("fifo");
    assert_whole(trace, expected_contents());
}

static void an_unknown_kind_is_skipped_unless_required(void **state) {
    AUTO_BUFFER file = {};
    struct span payload = {(const uint8_t *)"new", 3};
    example_with((struct cgz_header){.kind = 99, .flags = 2}, payload, &file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_whole(trace, expected_contents());
    example_with((struct cgz_header){.kind = 99, .flags = CGZ_REQUIRED}, payload, &file);
    assert_refused(&file, "needs a newer cganalyze (chunk kind 99)");
}

static void a_later_version_or_a_second_trace_is_refused(void **state) {
    AUTO_BUFFER file = {};
    AUTO_BUFFER twice = {};
    pack_example((struct example_form){SAMPLES}, &file);
    for (int i = 0; i < 2; i++)
        buffer_append(&twice, file.bytes, file.size);
    assert_refused(&twice, "cannot be joined");
    file.bytes[12] = 2;
    *(packed_u64 *)(file.bytes + 56) = htole64(hash_bytes(file.bytes, 56));
    assert_refused(&file, "format version 2");
}

static void append_fact(struct buffer *out, uint32_t kind, uint16_t numbers, uint16_t strings) {
    append_le32(out, kind);
    append_le16(out, numbers);
    append_le16(out, strings);
    append_le64(out, 123);
    for (uint64_t i = 0; i < numbers; i++)
        append_le64(out, 10 + i);
    for (int i = 0; i < strings; i++)
        buffer_append(out, (char[]){(char)('a' + i), 0}, 2);
}

static void facts_may_be_unknown_longer_or_shorter(void **state) {
    AUTO_BUFFER facts = {};
    append_fact(&facts, 1000, 2, 2);
    append_fact(&facts, FACT_TRACEPOINT, 3, 4);
    append_fact(&facts, FACT_QUOTA, 2, 0);
    AUTO_BUFFER file = {};
    example_with((struct cgz_header){.kind = CGZ_FACTS}, buffer_span(&facts), &file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_whole(trace, expected_contents());
    assert_int_equal(trace->facts.count, 4);
    const struct fact *fact = trace_fact(trace, FACT_TRACEPOINT);
    assert_int_equal(fact->time, 123);
    assert_int_equal(fact->tracepoint.id, 10);
    assert_string_equal(fact->tracepoint.format, "b");
    fact = trace_fact(trace, FACT_QUOTA);
    assert_int_equal(fact->quota.quota_ns, 11);
    assert_int_equal(fact->quota.period_ns, 0);
    assert_string_equal(fact->quota.cpu_path, "");
}

static void without_an_end_it_is_complete_up_to_the_last_flush(void **state) {
    AUTO_BUFFER file = {};
    pack_example((struct example_form){5, .killed = true}, &file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_contains(notes_text(trace->damage), "has no end");
    assert_int_equal(trace->complete_until, EXAMPLE_TIME(3));
    assert_int_equal(read_contents(trace).samples, 5);
}

static void a_blob_around_a_missing_chunk_is_not_used(void **state) {
    AUTO_BUFFER file = {};
    example_with((struct cgz_header){.kind = CGZ_BLOB, .ring = 1, .sequence = 1},
                 (struct span){(const uint8_t *)"fourth part", 11}, &file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_contains(notes_text(trace->damage), "chunks are missing");
    AUTO_BUFFER blob = {};
    assert_false(trace_read_blob(trace, 1, &blob));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_byte_order_reads_like_the_perf_data),
        cmocka_unit_test(the_event_table_survives_a_round_trip),
        cmocka_unit_test(it_is_a_zstd_stream_and_reads_from_a_pipe),
        cmocka_unit_test(an_unknown_kind_is_skipped_unless_required),
        cmocka_unit_test(a_later_version_or_a_second_trace_is_refused),
        cmocka_unit_test(facts_may_be_unknown_longer_or_shorter),
        cmocka_unit_test(without_an_end_it_is_complete_up_to_the_last_flush),
        cmocka_unit_test(a_blob_around_a_missing_chunk_is_not_used),
    };
    return RUN_TESTS(tests);
}
