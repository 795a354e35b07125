#include "tests/support/trace_checks.h"

#include <fcntl.h>

#include "src/file.h"
#include "tests/support/example_perf_data.h"

void save_bytes(const char *path, struct span bytes) {
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(write_fully(fd, bytes.bytes, bytes.size));
}

struct trace *trace_of_path(const char *path) {
    struct trace *trace;
    assert_ok(trace_open(path, WHOLE_SAMPLES, &(struct workers){2}, &trace));
    return trace;
}

struct trace *trace_of_bytes(const struct buffer *bytes) {
    struct trace *trace;
    assert_ok(open_bytes(buffer_span(bytes), 2, &trace));
    return trace;
}

void assert_refused(const struct buffer *bytes, const char *reason) {
    struct trace *trace;
    assert_fails(open_bytes(buffer_span(bytes), 2, &trace), reason);
}

const char *notes_text(const struct notes *notes) {
    const char *text = "";
    vector_for_each (line, &notes->lines)
        text = arena_format(test_arena(), "%s%s\n", text, *line);
    return text;
}

void assert_whole(const struct trace *trace, struct trace_contents expected) {
    struct trace_contents contents = read_contents(trace);
    assert_string_equal(notes_text(trace->damage), "");
    assert_int_equal(contents.samples, expected.samples);
    assert_memory_equal(&contents, &expected, sizeof contents);
    assert_int_equal(trace->complete_until, UINT64_MAX);
}

struct trace_contents example_contents(size_t samples) {
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){samples}, &file);
    AUTO_TRACE trace = trace_of_bytes(&file);
    struct trace_contents contents = read_contents(trace);
    assert_int_equal(contents.samples, samples);
    assert_int_equal(contents.weight, samples * EXAMPLE_PERIOD);
    assert_int_equal(contents.sideband, EXAMPLE_SIDEBAND);
    assert_int_equal(contents.lost, EXAMPLE_LOST);
    assert_int_equal(contents.broken, 0);
    return contents;
}
