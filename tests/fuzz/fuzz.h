// What a fuzz_*.c defines, and what several of them use.
#pragma once

#include "tests/support/trace_contents.h"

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
