#include <inttypes.h>

#include "formats/readers.h"
#include "formats/sideband.h"

// Most recordings shrink 5 to 50 times. The largest copies of a stack that never changes shrink
// some thousands, and the headers of cgrec's chunks keep them below this.
#define UNPACKED_BASE (256 * MIB)
#define UNPACKED_RATIO 10000
#define HELD_BASE (32 * MIB)
#define HELD_RATIO 100
#define HELD_MAX (4096 * (uint64_t)MIB)
#define MAX_CGROUPS 1000000
#define MAX_CGROUP_DEPTH 128
#define MAX_CGROUP_PATH 4096 // The kernel's own limit.

struct error *check_unpacked_size(const struct trace *trace, uint64_t size) {
    if (size <= UNPACKED_BASE + UNPACKED_RATIO * trace->file_size)
        return nullptr;
    return error_create("it unpacks to more than the limit of %zu MiB plus %d times its size",
                        UNPACKED_BASE / MIB, UNPACKED_RATIO);
}

uint64_t trace_memory_allowance(const struct trace *trace) {
    return HELD_BASE + HELD_RATIO * trace->file_size;
}

struct error *check_held_size(const struct trace *trace, uint64_t more) {
    uint64_t held = more + trace->sideband.size + trace->facts.count * sizeof(struct fact) +
                    (trace->chunks.count + trace->blob_parts.count) * sizeof(struct trace_chunk);
    uint64_t limit = min_u64(trace_memory_allowance(trace), HELD_MAX);
    if (held <= limit)
        return nullptr;
    return error_create(
        "what it says of tasks, cgroups, mappings and symbols is above the limit, which is "
        "%" PRIu64 " MiB for a file of its size",
        limit / MIB);
}

struct error *check_cgroups(const struct trace *trace) {
    uint64_t count = 0, ancestors_size = 0;
    struct cursor records = cursor_over(buffer_span(&trace->sideband));
    for (struct record record; record_next(&records, &record);) {
        struct sideband sideband;
        if (record.type != PERF_RECORD_CGROUP ||
            !sideband_decode(&trace->events, &record, &sideband))
            continue;
        const char *path = sideband.cgroup.path;
        size_t depth = 0, length = 0;
        for (; path[length]; length++) {
            depth += path[length] == '/';
            ancestors_size += path[length] == '/' ? length : 0;
        }
        if (depth > MAX_CGROUP_DEPTH || length > MAX_CGROUP_PATH)
            return error_create("it has a cgroup beyond the limit of %d levels and %d bytes",
                                MAX_CGROUP_DEPTH, MAX_CGROUP_PATH);
        if (++count > MAX_CGROUPS)
            return error_create("it has more than the limit of %d cgroups", MAX_CGROUPS);
    }
    // A view may name every ancestor, also those that no record names.
    return check_held_size(trace, ancestors_size);
}
