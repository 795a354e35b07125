// Every view of a .cgz that is cut or changed. The reader's own tests show that a fault at any byte
// costs the chunk around it, so here each view meets each fault in each chunk.
#include <fcntl.h>
#include <unistd.h>

#include "formats/cgz.h"
#include "src/file.h"
#include "tests/support/csv.h"
#include "tests/support/host.h"
#include "tests/support/lookups.h"
#include "tests/support/trace_checks.h"
#include "tests/support/view_calls.h"

enum fault {
    CUT,
    CHANGED,
    REMOVED,
};

struct answer {
    enum exit_status status;
    uint64_t hash;
    const char *messages;
};

static struct host_truth truth;
static struct span sound;
static VECTOR(size_t) chunk_starts; // And the end of the file.

static void write_sound_trace() {
    struct host_shape shape = {2, 8, 5, {1, 20, 10}, .turns = 20, .turns_per_flush = 10};
    truth = write_host("host.cgz", &shape);
    sound = span_of_file("host.cgz");
    struct cgz_header header;
    size_t start = 0;
    for (; start < sound.size; start += CGZ_HEADER_SIZE + header.packed_size) {
        assert_true(cgz_header_decode(sound.bytes + start, &header));
        vector_push(&chunk_starts, start);
    }
    vector_push(&chunk_starts, start);
}

// `step` picks the byte.
static void write_damaged_trace(size_t chunk, enum fault fault, size_t step) {
    size_t start = chunk_starts.items[chunk], end = chunk_starts.items[chunk + 1];
    size_t place = start + hash_u64(step + 1) % (end - start);
    AUTO_BUFFER file = {};
    buffer_append(&file, sound.bytes, fault == REMOVED ? start : fault == CUT ? place : end);
    if (fault == CHANGED)
        file.bytes[place] ^= 0x5a;
    if (fault != CUT)
        buffer_append(&file, sound.bytes + end, sound.size - end);
    unlink("host.cgz");
    save_bytes("host.cgz", buffer_span(&file));
}

static const char *text_of_file(const char *path) {
    struct span bytes = span_of_file(path);
    return arena_copy_string(test_arena(), (const char *)bytes.bytes, bytes.size);
}

static struct answer ask(const char *call) {
    unlink("messages");
    unlink("result");
    AUTO_CLOSE int messages = creat("messages", 0600);
    AUTO_CLOSE int saved = dup(STDERR_FILENO);
    dup2(messages, STDERR_FILENO);
    struct answer answer = {run_view_call(call, "host.cgz", "result")};
    dup2(saved, STDERR_FILENO);
    answer.messages = text_of_file("messages");
    struct span result = answer.status == STATUS_DONE ? span_of_file("result") : (struct span){};
    answer.hash = hash_bytes(result.bytes, result.size);
    return answer;
}

// Status 0 is right only where the view had no use for the chunk, and gives the same result.
static void check_call(const char *call, enum fault fault, size_t step) {
    save_bytes("host.cgz", sound);
    struct answer whole = ask(call);
    assert_in_range(whole.status, STATUS_DONE, STATUS_FAILED);
    for (size_t chunk = 0; chunk + 1 < chunk_starts.count; chunk++) {
        write_damaged_trace(chunk, fault, step);
        struct answer answer = ask(call);
        bool unaffected = fault == CHANGED && answer.status == whole.status &&
                          answer.hash == whole.hash && !strcmp(answer.messages, whole.messages);
        bool told = answer.status != STATUS_DONE && answer.status != STATUS_WRONG_CALL &&
                    (strstr(answer.messages, "damaged") || strstr(answer.messages, "cut short") ||
                     strstr(answer.messages, "missing") || !chunk);
        if (!unaffected && !told)
            fail_msg("%s, chunk %zu: status %d, %s", call, chunk, answer.status, answer.messages);
    }
}

static void check_all_calls(enum fault fault) {
    vector_for_each (call, view_calls())
        check_call(*call, fault, (size_t)(call - view_calls()->items));
}

static void every_view_tells_of_a_cut(void **state) {
    check_all_calls(CUT);
}

static void every_view_tells_of_a_changed_byte(void **state) {
    check_all_calls(CHANGED);
}

static void every_view_tells_of_a_missing_chunk(void **state) {
    check_all_calls(REMOVED);
}

static uint64_t total_of(const char *call, const char *column) {
    if (ask(call).status == STATUS_FAILED)
        return 0;
    struct csv csv = csv_parse(text_of_file("result"));
    return csv_sum(&csv, column, nullptr, nullptr);
}

static void damage_invents_neither_samples_nor_time(void **state) {
    save_bytes("host.cgz", sound);
    assert_int_equal(total_of("--format csv", "samples"), truth.samples);
    assert_int_equal(total_of("threads --format csv", "running_ns"), truth.running_ns);
    for (size_t chunk = 0; chunk + 1 < chunk_starts.count; chunk++) {
        for (size_t step = 0; step < 12; step++) {
            write_damaged_trace(chunk, step % 3, step);
            assert_in_range(total_of("--format csv", "samples"), 0, truth.samples);
            assert_in_range(total_of("threads --format csv", "running_ns"), 0, truth.running_ns);
        }
    }
}

static void info_finds_damage_in_any_chunk(void **state) {
    for (size_t chunk = 1; chunk + 1 < chunk_starts.count; chunk++) {
        AUTO_BUFFER file = {};
        buffer_append(&file, sound.bytes, sound.size);
        file.bytes[chunk_starts.items[chunk + 1] - 1] ^= 1;
        save_bytes("host.cgz", buffer_span(&file));
        assert_int_equal(ask("info --format csv").status, STATUS_READ_IN_PART);
        assert_contains(text_of_file("result"), "complete,no");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_view_tells_of_a_cut),
        cmocka_unit_test(every_view_tells_of_a_changed_byte),
        cmocka_unit_test(every_view_tells_of_a_missing_chunk),
        cmocka_unit_test(damage_invents_neither_samples_nor_time),
        cmocka_unit_test(info_finds_damage_in_any_chunk),
    };
    enter_scratch_folder();
    write_sound_trace();
    return leave_scratch_folder(cmocka_run_group_tests(tests, nullptr, nullptr));
}
