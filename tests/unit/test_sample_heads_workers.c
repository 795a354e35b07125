// A perf.data that is opened for the heads of its samples has all that it has when opened whole.
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <zstd.h>

#include "formats/perf_data.h"
#include "formats/sample.h"
#include "formats/sideband.h"
#include "tests/support/example_perf_data.h"
#include "tests/support/trace_checks.h"

#define SAMPLES 1500
#define COPY_SIZE 8192
#define IDLE_EVERY 100

static void emit_words(struct emitter *out, size_t count, const uint64_t *words) {
    buffer_append(&out->out, words, 8 * count);
}

static void emit_event(struct emitter *out, uint64_t more_fields) {
    struct perf_event_attr attr = {PERF_TYPE_SOFTWARE, sizeof attr, .sample_period = 1,
                                   .sample_stack_user = COPY_SIZE};
    attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_STACK_USER | more_fields;
    buffer_append(&out->out, &attr, sizeof attr);
}

static void emit_event_record(struct emitter *out, uint64_t id, uint64_t more_fields) {
    size_t start = emit_header(out, TOOL_ATTR, 0);
    emit_event(out, more_fields);
    emit(out, 8, id);
    emit_size(out, start);
}

// Event 2 has a period, and a head that is longer by it.
static void emit_copies(struct emitter *out, uint64_t id) {
    for (uint64_t i = 0; i < SAMPLES; i++) {
        size_t start = emit_header(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
        uint64_t tid = i % IDLE_EVERY;
        emit_words(out, 2 + id, (uint64_t[]){id, 0x1000 + i, tid << 32 | tid, 7 + i});
        emit(out, 8, COPY_SIZE);
        buffer_repeat(&out->out, (char)i, COPY_SIZE);
        emit(out, 8, COPY_SIZE);
        emit_size(out, start);
        if (i % 7)
            continue;
        start = emit_header(out, i % 2 ? (uint32_t)PERF_RECORD_FORK : TOOL_FINISHED_ROUND, 0);
        emit_words(out, i % 2 ? 3 : 0, (uint64_t[]){i, i, i});
        emit_size(out, start);
    }
}

static void begin_pipe(struct emitter *out) {
    emit_words(out, 2, (uint64_t[]){PERF_DATA_MAGIC, PIPE_HEADER_SIZE});
    emit_event_record(out, 1, 0);
}

static void emit_file(struct emitter *out, struct span records) {
    size_t entry = sizeof(struct perf_event_attr) + 16;
    emit_words(out, 13,
               (uint64_t[13]){PERF_DATA_MAGIC, 104, entry, 104, entry, 104 + entry, records.size});
    emit_event(out, 0);
    emit_words(out, 2, (uint64_t[2]){});
    buffer_append(&out->out, records.bytes, records.size);
}

struct digest {
    uint64_t samples;
    uint64_t hash;
    uint64_t size;
};

static struct digest digest_of(const struct trace *trace) {
    struct digest digest = {.hash = hash_bytes(trace->sideband.bytes, trace->sideband.size)};
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {};
    for (size_t i = 0; i < trace->chunks.count; i++) {
        struct cursor records = cursor_over(trace_read_records(trace, i, &reader));
        digest.size += records.left;
        uint64_t place = trace->chunks.items[i].sideband_before;
        for (struct record record; record_next(&records, &record);) {
            place += record_is_sideband(record.type) ? record_bytes(&record).size / 8 : 0;
            if (record.type != PERF_RECORD_SAMPLE)
                continue;
            struct sample sample = {};
            assert_true(sample_decode_head(&trace->events, &record, &sample));
            uint64_t fields[] = {digest.hash, sample.ip, sample.period, place,
                                 sample.origin.tid ? 0 : sample.rest.size};
            digest.hash = hash_bytes(fields, sizeof fields);
            digest.samples++;
        }
        assert_false(records.overrun);
    }
    return digest;
}

// `piece` is how much arrives at a time through a pipe; 0 reads the file itself.
static struct trace *open_heads(size_t piece) {
    struct trace *trace;
    const char *command = arena_format(test_arena(), "dd if=perf.data bs=%zu status=none", piece);
    FILE *pipe = piece ? popen(command, "r") : nullptr;
    AUTO_FREE char *path = pipe ? descriptor_path(fileno(pipe)) : string_copy("perf.data");
    assert_ok(trace_open(path, SAMPLE_HEADS, &(struct workers){3}, &trace));
    if (pipe)
        assert_int_equal(pclose(pipe), 0);
    return trace;
}

// Returns how many times smaller the records have become.
static uint64_t compare(struct emitter *out, size_t piece, uint64_t samples) {
    save_bytes("perf.data", buffer_span(&out->out));
    AUTO_TRACE whole = trace_of_path("perf.data");
    AUTO_TRACE heads = open_heads(piece);
    struct digest expected = digest_of(whole), actual = digest_of(heads);
    assert_int_equal(expected.samples, samples);
    assert_int_equal(actual.samples, samples);
    assert_int_equal(actual.hash, expected.hash);
    assert_int_equal(heads->file_size, out->out.size);
    assert_int_equal(heads->events.list.count, whole->events.list.count);
    assert_int_equal(heads->damage->lines.count, whole->damage->lines.count);
    return expected.size / actual.size;
}

static void destroy_emitter(struct emitter *emitter) {
    buffer_deinit(&emitter->out);
}

#define AUTO_EMITTER CLEANUP(destroy_emitter) struct emitter

static void a_file_is_read_once(void **state) {
    AUTO_EMITTER records = {};
    AUTO_EMITTER file = {};
    emit_copies(&records, 1);
    emit_file(&file, buffer_span(&records.out));
    assert_true(compare(&file, 0, SAMPLES) > IDLE_EVERY / 2);
    assert_int_equal(compare(&file, 5000, SAMPLES), 1);

    setenv("TMPDIR", "/no/such/folder", true);
    uint64_t ratio = compare(&file, 0, SAMPLES);
    unsetenv("TMPDIR");
    assert_int_equal(ratio, 1);
}

static void a_file_needs_no_room_for_its_heads(void **state) {
    AUTO_EMITTER records = {};
    AUTO_EMITTER file = {};
    emit_copies(&records, 1);
    emit_file(&file, buffer_span(&records.out));
    save_bytes("perf.data", buffer_span(&file.out));
    AUTO_TRACE whole = trace_of_path("perf.data");

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){KIB, usual.rlim_max}), 0);
    struct trace *opened;
    struct error *error = trace_open("perf.data", SAMPLE_HEADS, &(struct workers){3}, &opened);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_ok(error);

    AUTO_TRACE heads = opened;
    struct digest expected = digest_of(whole), actual = digest_of(heads);
    assert_int_equal(actual.samples, SAMPLES);
    assert_memory_equal(&actual, &expected, sizeof actual);
}

static void compressed_records_lose_their_tails(void **state) {
    AUTO_EMITTER records = {};
    AUTO_EMITTER pieces = {};
    AUTO_EMITTER file = {};
    emit_copies(&records, 1);
    uint8_t *packed = arena_allocate(test_arena(), MIB);
    size_t size = ZSTD_compress(packed, MIB, records.out.bytes, records.out.size, 1);
    assert_false(ZSTD_isError(size));
    for (size_t at = 0; at < size; at += 1000) {
        size_t start = emit_header(&pieces, TOOL_COMPRESSED, 0);
        buffer_append(&pieces.out, packed + at, min_u64(1000, size - at));
        emit_size(&pieces, start);
    }
    emit_file(&file, buffer_span(&pieces.out));
    assert_true(compare(&file, 0, SAMPLES) > IDLE_EVERY / 2);
    file.out.size = 0;
    begin_pipe(&file);
    buffer_append(&file.out, pieces.out.bytes, pieces.out.size);
    assert_true(compare(&file, 100, SAMPLES) > IDLE_EVERY / 2);
}

static void a_pipe_may_come_in_any_pieces(void **state) {
    AUTO_EMITTER pipe = {};
    begin_pipe(&pipe);
    emit_event_record(&pipe, 2, PERF_SAMPLE_PERIOD);
    emit_copies(&pipe, 1);
    size_t start = emit_header(&pipe, TOOL_HARDWARE_TRACE, 0);
    emit(&pipe, 8, 3 * MAX_RECORD_SIZE);
    emit_size(&pipe, start);
    buffer_repeat(&pipe.out, PERF_RECORD_SAMPLE, 3 * MAX_RECORD_SIZE);
    emit_copies(&pipe, 2);
    static const size_t pieces[] = {333, 8200, 70001, MIB};
    for (size_t i = 0; i < ARRAY_SIZE(pieces); i++)
        assert_true(compare(&pipe, pieces[i], 2 * (uint64_t)SAMPLES) > IDLE_EVERY / 2);
    pipe.out.size -= 5000;
    assert_true(compare(&pipe, MIB, 2 * SAMPLES - 1) > IDLE_EVERY / 2);
}

static void all_is_kept_after_a_surprise(void **state) {
    for (int is_message = 0; is_message < 2; is_message++) {
        AUTO_EMITTER pipe = {};
        begin_pipe(&pipe);
        emit_copies(&pipe, 1);
        if (is_message)
            buffer_append_string(&pipe.out, "[ perf record: Woken up 1 times ]\n");
        emit_event_record(&pipe, 2, PERF_SAMPLE_PERIOD);
        emit_copies(&pipe, 2);
        assert_int_equal(compare(&pipe, MIB, 2 * (uint64_t)SAMPLES), 1);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_read_once),
        cmocka_unit_test(a_file_needs_no_room_for_its_heads),
        cmocka_unit_test(compressed_records_lose_their_tails),
        cmocka_unit_test(a_pipe_may_come_in_any_pieces),
        cmocka_unit_test(all_is_kept_after_a_surprise),
    };
    return RUN_TESTS(tests);
}
