// Samples in the text of `perf script`. Workers write each sample as a short item, in which a frame
// is only a pointer to its line; the items are then put in time order and spelled out.
#pragma once

#include "analyzer/output/output.h"
#include "analyzer/output/whole_sample.h"

// One worker's lines. They must last until every item is written.
struct script_writer {
    const struct catalog *catalog;
    int event_width;
    bool shows_pids;
    bool shows_ns;
    u64_vector lines; // Two for each frame: as a return address, and as an exact one.
    struct arena storage;
    struct buffer text;
    char keeps_cache_lines_apart[64];
};

void script_writer_deinit(struct script_writer *writer);
void script_add_item(struct script_writer *writer, const struct whole_sample *sample,
                     struct batch *batch);
void script_write_item(struct output *output, const void *bytes);
