// Reads all of a trace with the decoders of formats/, and sums up what came out.
#pragma once

#include "formats/trace.h"

struct trace_contents {
    uint64_t samples;
    uint64_t weight;
    uint64_t lost;
    uint64_t sideband; // Records.
    uint64_t broken;   // Records that no decoder accepts.
    uint64_t blob_size;
    uint64_t hash; // Of the kernel's records and the blobs, whatever their order.
};

void count_records(const struct event_table *events, struct span records,
                   struct trace_contents *contents);
struct trace_contents read_contents(const struct trace *trace);

// Opens a trace that is in memory.
[[nodiscard]] struct error *open_bytes(struct span bytes, unsigned workers, struct trace **trace);

// The caller closes the first result, and frees the second.
int memory_file(struct span contents);
char *descriptor_path(int fd);
