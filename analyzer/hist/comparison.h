// The entries of two tables side by side, matched by their sort key values. The two hists have one
// catalog and the same keys, and no limit.
#pragma once

#include "analyzer/hist/hist.h"

enum side {
    BEFORE,
    AFTER,
    SIDE_COUNT
};

struct compared_table {
    const struct hist *hist;
    const struct hist_table *table;
    // Waits are measured, and their number says nothing of how well. Where the weight has any, this
    // is the period of a sampler that they are taken to be as exact as. Otherwise it is 0.
    uint64_t resolution;
};

struct change {
    const uint64_t *values; // One for each sort key.
    uint64_t weights[SIDE_COUNT];
    struct amount self[SIDE_COUNT];
    double delta_percent;
    double chance; // Of so large a delta, if nothing but the samples had changed.
    bool is_noise;
};

struct comparison {
    struct compared_table sides[SIDE_COUNT];
    VECTOR(struct change) changes; // The largest first, in either direction.
    uint64_t matched[SIDE_COUNT];  // The own weight of the entries that both sides have.
    struct interner *keys;
};

// Keeps the changes whose share reaches `limit` on either side.
void comparison_init(struct comparison *comparison, const struct compared_table sides[SIDE_COUNT],
                     struct threshold limit);
void comparison_deinit(struct comparison *comparison);
