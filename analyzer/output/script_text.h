// Samples in the text of `perf script`. Workers write each sample as a short item, in which a frame
// is only a pointer to its line; the items are then put in time order and spelled out.
#pragma once

#include "analyzer/output/output.h"
#include "analyzer/replay/ordered.h"
#include "analyzer/replay/resolver.h"

// One worker's lines. They must last until every item is written.
struct script_writer {
    const struct catalog *catalog;
    int event_width;
    struct map lines; // From a frame to its line.
    struct arena storage;
    struct buffer text;
};

struct script_sample {
    const struct sample *sample;
    const struct stack_context *context;
    uint64_t weight;
    uint64_t jit_time;
    struct frame_list stack;
    const uint64_t *addresses; // One for each frame.
    bool has_chain;
};

void script_writer_deinit(struct script_writer *writer);
void script_add_item(struct script_writer *writer, const struct script_sample *sample,
                     struct batch *batch);
void script_write_item(struct output *output, const void *bytes);
