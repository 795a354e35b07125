// What a fuzz_*.c defines, and what several of them use.
#pragma once

#include "src/file.h"
#include "tests/support/trace_contents.h"
#include "tests/support/view_calls.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void read_any_trace(struct span bytes) {
    struct trace *trace;
    error_destroy(open_bytes(bytes, 1, &trace));
    if (!trace)
        return;
    read_contents(trace);
    trace_find_times(trace, &(struct workers){1});
    trace_destroy(trace);
}

static inline void run_on_descriptor(const char *call, int fd) {
    AUTO_FREE char *path = descriptor_path(fd);
    if (run_view_call(call, path, "/dev/null") == STATUS_WRONG_CALL)
        abort();
}
