// The stacks of one table with all that is known of their frames, for a format that is analysed
// further. They are merged where they read the same, even across traces, and their order depends on
// no timing. The hist keeps paths from the root, and has no children and no sort key of frames.
#pragma once

#include "analyzer/hist/chain_order.h"

// Where a frame's code lies. A named frame has a binary only if the hist has NEED_BINARIES.
struct code_place {
    name_id dso;  // The same for the JIT code of all processes.
    name_id path; // Of its binary. This and the rest are 0 for a frame that has none.
    name_id build_id;
    // Of a function without a name. The addresses of the kernel and of JIT code mean nothing
    // elsewhere, and are left out.
    uint64_t offset;
};

struct code_stacks {
    const struct hist *hist;
    const struct hist_table *table;
    VECTOR(chain_vector) by_entry;
    struct code_place *places; // By frame.
    struct frame_ranks ranks;
    struct arena storage;
};

// Resorts the hist. `pruning` is as for chains_prune.
[[nodiscard]] struct error *code_stacks_init(struct code_stacks *stacks, struct hist *hist,
                                             const struct hist_table *table,
                                             const struct graph_options *pruning);
void code_stacks_deinit(struct code_stacks *stacks);
