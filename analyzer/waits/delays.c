#include "analyzer/waits/delays.h"

#include <string.h>

// Each power of two is split into this many buckets.
#define SPLIT_BITS 5
#define SPLIT (1u << SPLIT_BITS)

static uint32_t bucket_of(uint64_t ns) {
    uint32_t shift = 63 - SPLIT_BITS - (uint32_t)__builtin_clzll(ns | SPLIT);
    return shift * SPLIT + (uint32_t)(ns >> shift);
}

static uint64_t middle_of(uint32_t bucket) {
    uint32_t shift = bucket < SPLIT ? 0 : bucket / SPLIT - 1;
    return ((uint64_t)(bucket - shift * SPLIT) << shift) + (UINT64_C(1) << shift) / 2;
}

void delays_deinit(struct delays *delays) {
    vector_deinit(&delays->buckets);
    *delays = (struct delays){};
}

static void start_at(struct delays *delays, uint32_t bucket) {
    size_t count = delays->buckets.count;
    size_t added = count ? delays->first_bucket - bucket : 1;
    vector_cover(&delays->buckets, count + added - 1);
    memmove(delays->buckets.items + added, delays->buckets.items, count * sizeof(uint32_t));
    memset(delays->buckets.items, 0, added * sizeof(uint32_t));
    delays->first_bucket = bucket;
}

void delays_add(struct delays *delays, uint64_t ns) {
    uint32_t bucket = bucket_of(ns);
    if (!delays->count++ || bucket < delays->first_bucket)
        start_at(delays, bucket);
    vector_cover(&delays->buckets, bucket - delays->first_bucket);
    delays->buckets.items[bucket - delays->first_bucket]++;
    delays->longest = max_u64(delays->longest, ns);
}

static uint64_t percentile(const struct delays *delays, unsigned percent) {
    uint64_t wanted = (delays->count * percent + 99) / 100;
    uint64_t seen = 0;
    for (uint32_t i = 0; wanted < delays->count && i < delays->buckets.count; i++)
        if ((seen += delays->buckets.items[i]) >= wanted)
            return min_u64(middle_of(delays->first_bucket + i), delays->longest);
    return delays->longest;
}

struct delay_summary delays_summarize(const struct delays *delays) {
    return (struct delay_summary){delays->count, percentile(delays, 50), percentile(delays, 99),
                                  delays->longest};
}
