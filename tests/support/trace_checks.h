// For tests of the readers.
#pragma once

#include "tests/support/testing.h"
#include "tests/support/trace_contents.h"

#define AUTO_BUFFER CLEANUP(buffer_deinit) struct buffer
#define AUTO_TRACE CLEANUP(destroy_trace_at) struct trace *

static inline void destroy_trace_at(struct trace **trace) {
    trace_destroy(*trace);
}

void save_bytes(const char *path, struct span bytes);
// These must open.
struct trace *trace_of_path(const char *path);
struct trace *trace_of_bytes(const struct buffer *bytes);
void assert_refused(const struct buffer *bytes, const char *reason);

// All the lines as one text.
const char *notes_text(const struct notes *notes);
// The trace is undamaged, and has these contents.
void assert_whole(const struct trace *trace, struct trace_contents expected);
// Those of the plainest example_perf_data.
struct trace_contents example_contents(size_t samples);
