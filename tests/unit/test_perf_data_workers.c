// The parallel index must equal a serial one, also in files that mislead every guess.
#include "tests/support/example_perf_data.h"
#include "tests/support/trace_checks.h"

static void assert_exact(struct example_form form) {
    AUTO_BUFFER file = {};
    example_perf_data(form, &file);
    AUTO_TRACE serial = nullptr;
    assert_ok(open_bytes(buffer_span(&file), 1, &serial));
    struct trace_contents contents = read_contents(serial);
    assert_int_equal(contents.samples, form.samples);
    assert_int_equal(contents.sideband, EXAMPLE_SIDEBAND);
    assert_int_equal(contents.broken, 0);
    AUTO_TRACE parallel = nullptr;
    assert_ok(open_bytes(buffer_span(&file), 5, &parallel));
    assert_whole(parallel, contents);
    assert_int_equal(parallel->chunks.count, serial->chunks.count);
    vector_for_each (chunk, &parallel->chunks)
        assert_in_range(chunk->size, 8, MIB);
}

// Sound records, for places where they are only data.
static struct span decoys(struct emitter *emitter, size_t size) {
    while (emitter->out.size < size)
        emit_sideband(emitter, &(struct example_form){});
    return buffer_span(&emitter->out);
}

static void small_records_cross_the_segments(void **state) {
    assert_exact((struct example_form){50000});
    assert_exact((struct example_form){50000, .big_endian = true, .pipe = true});
}

static void samples_hold_what_looks_like_records(void **state) {
    struct emitter raw = {};
    emit(&raw, 4, 0);
    decoys(&raw, 60000);
    // The last decoy swallows the rest of its sample, so that a wrong hop joins the right one.
    emit_header(&raw, 9, 0);
    raw.out.bytes[raw.out.size - 2] = 8 + 96;
    assert_exact((struct example_form){300, .raw = buffer_span(&raw.out)});
    buffer_deinit(&raw.out);
}

static void a_payload_of_decoys_spans_several_segments(void **state) {
    struct emitter payload = {}, extra = {};
    struct span bytes = decoys(&payload, 9 * MIB);
    size_t start = emit_header(&extra, 71, 0);
    emit(&extra, 8, bytes.size);
    emit_size(&extra, start);
    buffer_append(&extra.out, bytes.bytes, bytes.size);
    assert_exact((struct example_form){20000, .extra = buffer_span(&extra.out)});
    buffer_deinit(&payload.out);
    buffer_deinit(&extra.out);
}

static void blocks_are_unpacked_in_turns(void **state) {
    assert_exact((struct example_form){50000, .compression = 81, .piece_size = 65527});
    assert_exact((struct example_form){50000, .compression = 83, .piece_size = 1001});
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_records_cross_the_segments),
        cmocka_unit_test(samples_hold_what_looks_like_records),
        cmocka_unit_test(a_payload_of_decoys_spans_several_segments),
        cmocka_unit_test(blocks_are_unpacked_in_turns),
    };
    return RUN_TESTS(tests);
}
