// The distribution of some durations, in memory that does not grow with their number. All zeroes is
// an empty one.
#pragma once

#include "src/vector.h"

struct delays {
    uint64_t count;
    uint64_t longest;
    uint32_t first_bucket;
    u32_vector buckets; // From `first_bucket` on. Each is 1/32 of its lower bound wide, or less.
};

void delays_deinit(struct delays *delays);
void delays_add(struct delays *delays, uint64_t ns);

// A percentile is the least duration that so many of them do not exceed, to within 1.6%.
struct delay_summary {
    uint64_t count;
    uint64_t p50_ns;
    uint64_t p99_ns;
    uint64_t longest_ns;
};

struct delay_summary delays_summarize(const struct delays *delays);
