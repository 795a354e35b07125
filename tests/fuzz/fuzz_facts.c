// Whatever facts can be read must stay the same when they are written and read again.
#include "tests/fuzz/fuzz.h"

static void rewrite(struct span facts, struct buffer *out) {
    struct cursor cursor = cursor_over_little_endian(facts);
    for (struct fact fact; fact_next(&cursor, &fact);)
        fact_encode(&fact, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    CLEANUP(buffer_deinit) struct buffer once = {};
    CLEANUP(buffer_deinit) struct buffer twice = {};
    rewrite((struct span){bytes, size}, &once);
    rewrite(buffer_span(&once), &twice);
    if (once.size != twice.size || (once.size && memcmp(once.bytes, twice.bytes, once.size) != 0))
        abort();
    return 0;
}
