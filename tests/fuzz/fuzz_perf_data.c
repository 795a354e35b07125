// Whole files. Few changes to a .cgz get past its checksums, so this is mostly about perf.data.
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

// Standard input that is not at its start is read as a pipe is.
static void open_heads_as_stream(struct span bytes) {
    AUTO_CLOSE int fd = memory_file((struct span){(const uint8_t *)"-", 1});
    if (!write_fully(fd, bytes.bytes, bytes.size) || lseek(fd, 1, SEEK_SET) < 0 ||
        dup2(fd, STDIN_FILENO) < 0)
        abort();
    struct trace *trace;
    error_destroy(trace_open("-", SAMPLE_HEADS, &(struct workers){1}, &trace));
    trace_destroy(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_any_trace((struct span){bytes, size});
    open_heads_as_stream((struct span){bytes, size});
    return 0;
}
