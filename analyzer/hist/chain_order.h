// Orders chains by what their frames read as. Frame ids depend on timing, so they order nothing.
#pragma once

#include "analyzer/hist/call_tree.h"

// Each frame has a rank above 0 for where a chain ends with it, and another for where the chain
// goes on. Frames that read the same have the same ranks.
struct frame_ranks {
    uint32_t *of[2]; // By whether the chain goes on, then by frame.
};

// Appends the chains to `sorted`, with those of equal ranks merged into one.
void chains_sort(const struct frame_ranks *ranks, const chain_vector *chains, chain_vector *sorted);
int chains_compare(const struct frame_ranks *ranks, const struct chain *a, const struct chain *b);
