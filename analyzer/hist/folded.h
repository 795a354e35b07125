// The stacks of one table as folded lines: merged where they read the same, and sorted by their
// bytes. The hist keeps paths from the root, and has no children and no sort key of frames.
#pragma once

#include "analyzer/hist/chain_order.h"

// The lines that begin with the same sort key values.
struct folded_group {
    const char *prefix;   // Those values, each followed by ';'.
    chain_vector lines;   // A line without frames has the weight of branches that were pruned.
    u64_vector baselines; // Empty, or for each line the weight that it is compared with.
};

typedef VECTOR(struct folded_group) folded_group_vector;

struct folded {
    folded_group_vector groups;
    struct span *texts; // By frame: its name, made safe, followed by ';'.
    struct frame_ranks ranks;
    struct arena storage;
};

// Resorts the hist. Unless `graph->mode` is GRAPH_NONE, a branch below its threshold leaves its
// weight with its parent.
[[nodiscard]] struct error *folded_init(struct folded *folded, struct hist *hist,
                                        const struct hist_table *table,
                                        const struct graph_options *graph);
void folded_deinit(struct folded *folded);

// Appends a name so that it can add neither a frame nor a line.
void append_folded_name(struct buffer *out, const char *name);
