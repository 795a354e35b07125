#include <inttypes.h>

#include "formats/readers.h"

// Real recordings shrink 5 to 50 times, and those with mostly empty stack copies some hundreds.
#define UNPACKED_BASE (256 * MIB)
#define UNPACKED_RATIO 2000
#define HELD_BASE (128 * MIB)
#define HELD_RATIO 100
#define HELD_MAX (4096 * (uint64_t)MIB)

struct error *check_unpacked_size(const struct trace *trace, uint64_t size) {
    if (size <= UNPACKED_BASE + UNPACKED_RATIO * trace->file_size)
        return NULL;
    return error_create("it unpacks to more than the limit of %zu MiB plus %d times its size",
                        UNPACKED_BASE / MIB, UNPACKED_RATIO);
}

struct error *check_held_size(const struct trace *trace, uint64_t more) {
    uint64_t held = more + trace->sideband.size + trace->facts.count * sizeof(struct fact) +
                    (trace->chunks.count + trace->blob_parts.count) * sizeof(struct trace_chunk);
    uint64_t limit = min_u64(HELD_BASE + HELD_RATIO * trace->file_size, HELD_MAX);
    if (held <= limit)
        return NULL;
    return error_create("what it says of tasks, mappings and symbols is above the limit, which is "
                        "%" PRIu64 " MiB for a file of its size",
                        limit / MIB);
}
