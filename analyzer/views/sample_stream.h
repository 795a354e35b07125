// Every sample that passes the filters, with its frames, in time order and in bounded memory.
#pragma once

#include "analyzer/output/whole_sample.h"
#include "analyzer/views/analysis.h"

struct sample_stream {
    unsigned needs;
    bool counts_idle;
    // On any worker: adds what `write` will need of the sample.
    void (*add_item)(void *argument, unsigned worker, const struct whole_sample *sample,
                     struct batch *batch);
    // One at a time, in order.
    void (*write)(void *argument, uint64_t time, const void *item);
    void *argument;
};

// Of the first trace. It stops early if the output, which is open, fails.
[[nodiscard]] struct error *stream_samples(struct analysis *analysis,
                                           const struct sample_stream *stream);
