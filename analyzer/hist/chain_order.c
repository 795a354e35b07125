#include "analyzer/hist/chain_order.h"

static uint32_t rank_at(const struct frame_ranks *ranks, const struct chain *chain, size_t depth) {
    return chain->length > depth ? ranks->of[chain->length > depth + 1][chain_frame(chain, depth)]
                                 : 0;
}

// The chains at these places agree in their first `depth` frames, and go on after them.
static void sort_from(const struct frame_ranks *ranks, const struct chain *chains,
                      struct keyed *places, size_t count, size_t depth, chain_vector *sorted) {
    size_t common = chains_common_length(chains, places, count, depth, ranks->of[true]);
    depth = max_u64(depth + 1, common) - 1;
    for (size_t i = 0; i < count; i++)
        places[i].key = rank_at(ranks, &chains[places[i].value], depth);
    sort_keyed(places, count);
    for (size_t first = 0, next; first < count; first = next) {
        struct chain merged = chains[places[first].value];
        for (next = first + 1; next < count && places[next].key == places[first].key; next++)
            amount_add(&merged.amount, chains[places[next].value].amount);
        if (next - first > 1 && merged.length > depth + 1)
            sort_from(ranks, chains, places + first, next - first, depth + 1, sorted);
        else
            vector_push(sorted, merged);
    }
}

void chains_sort(const struct frame_ranks *ranks, const chain_vector *chains,
                 chain_vector *sorted) {
    if (!chains->count)
        return;
    AUTO_FREE struct keyed *places = reallocate(nullptr, chains->count, sizeof *places);
    for (size_t i = 0; i < chains->count; i++)
        places[i].value = i;
    vector_reserve(sorted, sorted->count + chains->count);
    sort_from(ranks, chains->items, places, chains->count, 0, sorted);
}

int chains_compare(const struct frame_ranks *ranks, const struct chain *a, const struct chain *b) {
    int order = 0;
    for (size_t depth = 0; !order && (depth < a->length || depth < b->length); depth++)
        order = compare_u64(rank_at(ranks, a, depth), rank_at(ranks, b, depth));
    return order;
}
