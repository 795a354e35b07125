// The call graphs of a report: a resort callback that builds one for each entry.
#pragma once

#include "analyzer/hist/call_tree.h"

// What the callback leaves in an entry's details.
struct entry_graph {
    const struct call_node *root;
    const struct call_path *paths; // Only if they were asked for.
    size_t path_count;
};

struct graphs {
    struct tree_rules rules;
    const struct hist *hist;
    bool lists_paths;
    struct arena storage[MAX_WORKERS];
};

// After hist_collapse. The arguments outlive the result, and the graphs live as long as it does.
struct graphs *graphs_create(const struct hist *hist, const struct graph_options *options,
                             bool lists_paths);
void graphs_destroy(struct graphs *graphs);

// Its argument is the `struct graphs`.
resort_callback build_entry_graph;
