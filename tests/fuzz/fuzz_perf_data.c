// Whole files. Few changes to a .cgz get past its checksums, so this is mostly about perf.data.
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_any_trace((struct span){bytes, size});
    return 0;
}
