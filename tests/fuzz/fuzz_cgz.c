// Any chunks, with valid checksums around them.
#include "tests/fuzz/fuzz.h"
#include "tests/support/example_cgz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    CLEANUP(buffer_deinit) struct buffer file = {};
    pack_chunks((struct span){bytes, size}, &file);
    read_any_trace(buffer_span(&file));
    return 0;
}
