// Whole views. The first byte picks the call; a perf.data or a list of .cgz chunks follows.
#include "formats/readers.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/example_cgz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < 9)
        return 0;
    struct span trace = {bytes + 1, size - 1};
    CLEANUP(buffer_deinit) struct buffer packed = {};
    if (!perf_data_has_magic(trace.bytes)) {
        pack_chunks(trace, &packed);
        trace = buffer_span(&packed);
    }
    AUTO_CLOSE int fd = memory_file(trace);
    run_on_descriptor(view_calls()->items[bytes[0] % view_calls()->count], fd);
    return 0;
}
