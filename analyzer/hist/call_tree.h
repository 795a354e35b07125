// The call graph of one hist entry, built from its chains by sorting them one frame at a time. A
// branch below the threshold is never built.
//
// The threshold is compared with the very share that is printed. In a fractal graph that is:
//
//   entry, 100                     the first figures are shares of the entry: also those under
//     main          (no figure)    a lone top node that holds all of it
//       a, 50       50 of 100
//         x, 20     20 of 35       deeper ones are shares of what the siblings hold together,
//         y, 15     15 of 35       which leaves out the 15 that end at `a`
#pragma once

#include "analyzer/hist/graph_options.h"
#include "analyzer/hist/hist.h"

// Some of an entry's weight. With `children`, not all of it is the entry's own.
struct share {
    struct amount all;
    struct amount self;
};

// A run of frames without a fork. The root has none.
struct call_node {
    struct chain chain;  // From the top of the tree through this node. Its amount is the node's.
    uint32_t own_frames; // The last so many of the chain are this node's.
    bool has_figure;
    uint64_t whole;             // What the shares of its children are of.
    struct share ended;         // The chains that end here.
    struct share unshown;       // Those, and the branches that are hidden.
    struct call_node *children; // Heaviest first.
    size_t child_count;
};

struct tree_rules {
    const struct graph_options *options;
    const struct catalog *catalog;
    const name_id *labels; // By frame. Frames with one label are one node.
};

// The label of each frame in the catalog. The caller frees the result.
name_id *label_frames(const struct catalog *catalog, bool by_line);

// `total` is the weight of the entry's table. The nodes point into the chains' frames.
const struct call_node *call_tree_build(const struct tree_rules *rules, const chain_vector *chains,
                                        uint64_t total, struct arena *nodes);

// What a fractal graph shows as [...] below the node's children; 0 for none.
struct amount call_node_remainder(const struct call_node *node);

struct call_path {
    const struct call_node *node; // The path is its chain.
    const struct share *share;
};

typedef VECTOR(struct call_path) call_path_vector;

// Appends the paths of a tree, heaviest first. In the modes that draw a tree, each node has what it
// does not pass on to a child, so the paths add up to the entry; the root's path is empty. In the
// flat modes, each has what ends exactly there, if that reaches the threshold.
void call_tree_list_paths(const struct tree_rules *rules, const struct call_node *root,
                          call_path_vector *paths);

// Leaves the weight of each branch below the threshold with its parent, unless the mode is
// GRAPH_NONE. In the flat modes, the threshold is a share of `total`.
void chains_prune(const struct tree_rules *rules, uint64_t total, chain_vector *chains);

// How many frames, from the start, the chains at these places have in common. They have `known`.
size_t chains_common_length(const struct chain *chains, const struct keyed *places, size_t count,
                            size_t known, const name_id *labels);
