// Traces that are cut or changed at each byte in turn, and small ones that unpack to huge ones.
#include <sys/mman.h>
#include <unistd.h>

#include "formats/cursor.h"
#include "src/file.h"
#include "tests/support/example_cgz.h"
#include "tests/support/trace_checks.h"

#define SAMPLES 4

struct verdict {
    bool refused;
    bool damaged;
    struct trace_contents contents;
};

static struct verdict judge(struct span bytes) {
    AUTO_TRACE trace = nullptr;
    struct error *error = open_bytes(bytes, 1, &trace);
    if (error) {
        assert_null(strchr(error->message, '\n'));
        error_destroy(error);
        return (struct verdict){.refused = true};
    }
    struct trace_contents contents = read_contents(trace);
    return (struct verdict){.damaged = trace->damage->lines.count > 0, .contents = contents};
}

static struct verdict judge_changed(struct buffer *file, size_t offset, uint8_t bits) {
    file->bytes[offset] ^= bits;
    struct verdict verdict = judge(buffer_span(file));
    file->bytes[offset] ^= bits;
    return verdict;
}

// Returns the size of the first chunk, without which nothing can be read.
static size_t small_cgz(struct buffer *file) {
    AUTO_BUFFER list = {};
    example_cgz((struct example_form){SAMPLES}, &list);
    pack_chunks(buffer_span(&list), file);
    struct cgz_header first;
    assert_true(cgz_header_decode(file->bytes, &first));
    return CGZ_HEADER_SIZE + first.packed_size;
}

// Each longer part gives no less, and none passes for the whole.
static void assert_every_cut_shows(const struct buffer *file, size_t readable_from) {
    uint64_t samples = 0;
    for (size_t size = 0; size < file->size; size++) {
        struct verdict verdict = judge((struct span){file->bytes, size});
        assert_true(size < readable_from ? verdict.refused : verdict.damaged);
        assert_in_range(verdict.contents.samples, samples, SAMPLES);
        assert_int_equal(verdict.contents.broken, 0);
        samples = verdict.contents.samples;
    }
    assert_int_equal(samples, SAMPLES);
}

static void a_cgz_cut_at_any_byte(void **state) {
    AUTO_BUFFER file = {};
    size_t events_size = small_cgz(&file);
    assert_every_cut_shows(&file, events_size);
}

static void a_cgz_changed_at_any_byte_loses_one_chunk_and_says_so(void **state) {
    AUTO_BUFFER file = {};
    size_t events_size = small_cgz(&file);
    struct trace_contents whole = judge(buffer_span(&file)).contents;
    for (size_t offset = 0; offset < file.size; offset++) {
        for (unsigned bits = 1; bits < 256; bits = bits * 16 + 15) {
            struct verdict verdict = judge_changed(&file, offset, (uint8_t)bits);
            if (verdict.refused)
                assert_true(offset < events_size);
            else if (verdict.damaged)
                assert_in_range(verdict.contents.samples, SAMPLES - 1, SAMPLES);
            else // A bit that zstd does not use.
                assert_memory_equal(&verdict.contents, &whole, sizeof whole);
        }
    }
}

static void a_perf_data_cut_at_any_byte(void **state) {
    for (uint32_t compression = 0; compression <= 83; compression += 83) {
        AUTO_BUFFER file = {};
        example_perf_data((struct example_form){SAMPLES, .compression = compression}, &file);
        assert_every_cut_shows(&file, le64toh(*(packed_u64 *)(file.bytes + 40)));
    }
}

static void a_pipe_cut_within_a_record(void **state) {
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){3, .pipe = true}, &file);
    for (size_t missing = 1; missing < 200; missing++) {
        struct verdict verdict = judge((struct span){file.bytes, file.size - missing});
        assert_true(verdict.damaged);
        assert_int_equal(verdict.contents.samples, 2);
    }
}

// It has no checksums, so a changed address or period cannot show. What can is a changed size.
static void a_perf_data_changed_at_any_byte_invents_no_samples(void **state) {
    for (int form = 0; form < 3; form++) {
        AUTO_BUFFER file = {};
        example_perf_data(
            (struct example_form){SAMPLES, .pipe = form == 1, .big_endian = form == 2}, &file);
        for (size_t offset = 0; offset < file.size; offset++)
            assert_in_range(judge_changed(&file, offset, 0xff).contents.samples, 0, SAMPLES);
    }
}

static void the_records_after_a_hole_in_a_perf_data_are_found(void **state) {
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){40000}, &file);
    // The holes take 1057 samples, and cut into a few more. The second hole lies across the edge of
    // two segments.
    memset(file.bytes + MIB, 0, 4 * KIB);
    memset(file.bytes + 4 * MIB - 64 * KIB, 0xff, 256 * KIB);
    struct verdict verdict = judge(buffer_span(&file));
    assert_true(verdict.damaged);
    assert_in_range(verdict.contents.samples, 40000 - 1060, 40000 - 1056);
}

static void a_stream_that_perf_left_unfinished_is_only_noted(void **state) {
    struct emitter half = {};
    emit_sample(&half, &(struct example_form){}, 1);
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){1, .compression = 81, .extra = {half.out.bytes, 100}},
                      &file);
    buffer_deinit(&half.out);
    AUTO_TRACE trace = trace_of_bytes(&file);
    assert_whole(trace, example_contents(1));
    assert_contains(notes_text(trace->notes), "did not write its last few records");
}

static void assert_bomb_refused(uint16_t kind, size_t copies, const char *reason) {
    struct emitter records = {};
    while (records.out.size < 8 * MIB)
        if (kind == CGZ_FACTS)
            fact_encode(&(struct fact){FACT_START, 0x123456789abcdef}, &records.out);
        else
            emit_size(&records, emit_header(&records, PERF_RECORD_COMM, 0));
    AUTO_BUFFER list = {};
    example_cgz((struct example_form){SAMPLES, .killed = true}, &list);
    for (size_t i = 0; i < copies; i++)
        list_chunk(&list, (struct cgz_header){.kind = kind}, buffer_span(&records.out));
    buffer_deinit(&records.out);
    AUTO_BUFFER file = {};
    pack_chunks(buffer_span(&list), &file);
    assert_refused(&file, reason);
}

static void a_cgz_bomb_is_refused(void **state) {
    assert_bomb_refused(CGZ_SIDEBAND, 17, "above the limit");
    assert_bomb_refused(CGZ_BLOB, 17, "above the limit");
    assert_bomb_refused(CGZ_FACTS, 4, "above the limit");
}

static void so_are_chunks_that_claim_too_much(void **state) {
    AUTO_CLOSE int fd = memfd_create("cgz", MFD_CLOEXEC);
    struct cgz_writer writer = {fd};
    CLEANUP(cgz_packer_deinit) struct cgz_packer packer = {};
    struct cgz_packed chunk = {{.kind = CGZ_SPLIT_RECORDS, .size = CGZ_MAX_PAYLOAD}};
    assert_ok(cgz_pack(&packer, &(struct span){}, 1, &chunk));
    for (size_t i = 0; i < 5; i++)
        assert_ok(cgz_write(&writer, &chunk));
    buffer_deinit(&chunk.bytes);
    AUTO_BUFFER file = {};
    assert_true(lseek(fd, 0, SEEK_SET) == 0 && read_to_end(fd, SIZE_MAX, &file));
    assert_refused(&file, "unpacks to more than the limit");
}

// A frame of run-length blocks, each of which makes 128 KiB out of 4 bytes.
static void a_perf_data_bomb_is_refused(void **state) {
    struct emitter bomb = {};
    size_t start = emit_header(&bomb, 81, 0);
    emit(&bomb, 6, 0xfd2fb528 | UINT64_C(0x50) << 40);
    for (int i = 0; i < 4000; i++)
        emit(&bomb, 4, 128 * KIB << 3 | 2);
    emit_size(&bomb, start);
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){1, .extra = buffer_span(&bomb.out)}, &file);
    buffer_deinit(&bomb.out);
    assert_refused(&file, "unpacks to more than the limit");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cgz_cut_at_any_byte),
        cmocka_unit_test(a_cgz_changed_at_any_byte_loses_one_chunk_and_says_so),
        cmocka_unit_test(a_perf_data_cut_at_any_byte),
        cmocka_unit_test(a_pipe_cut_within_a_record),
        cmocka_unit_test(a_perf_data_changed_at_any_byte_invents_no_samples),
        cmocka_unit_test(the_records_after_a_hole_in_a_perf_data_are_found),
        cmocka_unit_test(a_stream_that_perf_left_unfinished_is_only_noted),
        cmocka_unit_test(a_cgz_bomb_is_refused),
        cmocka_unit_test(so_are_chunks_that_claim_too_much),
        cmocka_unit_test(a_perf_data_bomb_is_refused),
    };
    return RUN_TESTS(tests);
}
