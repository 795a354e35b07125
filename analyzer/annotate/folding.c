#include "analyzer/annotate/folding.h"

#include "src/sort.h"

// A sample lands after the instruction that stalled, so what precedes it tells more.
#define ROWS_BEFORE 3
#define ROWS_AFTER 1
#define LONGEST_WHOLE_LOOP 32
#define LARGE_SHARE ((struct threshold){10 * ONE_PERCENT})
#define SHORTEST_FOLD 4
// So many rows are shown even of a function whose weight is spread thin.
#define FEWEST_HOT_ROWS 5

// From `first` up to, and without, `end`.
static void unfold(struct listing *listing, size_t first, size_t end) {
    for (size_t i = first; i < min_u64(end, listing->rows.count); i++)
        listing->rows.items[i].is_folded = false;
}

static void unfold_around(struct listing *listing, size_t row) {
    if (listing->missing)
        unfold(listing, row, row + 1);
    else
        unfold(listing, row - min_u64(row, ROWS_BEFORE), row + 1 + ROWS_AFTER);
}

static void unfold_hot_rows(struct listing *listing, uint64_t whole) {
    AUTO_VECTOR VECTOR(struct keyed) by_weight = {};
    for (size_t i = 0; i < listing->rows.count; i++) {
        const struct listing_row *row = &listing->rows.items[i];
        if (row->amount.weight)
            vector_push(&by_weight, (struct keyed){~row->amount.weight, i});
        if (is_worth_showing(row->closed.cycles, listing->ipc.cycles))
            unfold_around(listing, i);
    }
    if (!by_weight.count)
        return;
    sort_keyed(by_weight.items, by_weight.count);
    bool is_thin = !threshold_admits(LARGE_SHARE, ~by_weight.items[0].key, whole);
    for (size_t i = 0; i < by_weight.count; i++)
        if (is_worth_showing(~by_weight.items[i].key, whole) || (is_thin && i < FEWEST_HOT_ROWS))
            unfold_around(listing, by_weight.items[i].value);
}

static void unfold_hot_loops(struct listing *listing, uint64_t whole) {
    for (size_t last = 0; last < listing->rows.count; last++) {
        const struct listing_row *rows = listing->rows.items;
        if (!(rows[last].marks & JUMPS_BACK))
            continue;
        size_t first = vector_count_up_to(&listing->rows, rows[last].jump_address) - 1;
        if (last - first >= LONGEST_WHOLE_LOOP)
            continue;
        uint64_t weight = 0;
        for (size_t i = first; i <= last; i++)
            weight += rows[i].amount.weight;
        if (threshold_admits(LARGE_SHARE, weight, whole))
            unfold(listing, first, last + 1);
    }
}

static void unfold_short_folds(struct listing *listing) {
    for (size_t first = 0, end = 0; first < listing->rows.count; first = ++end) {
        while (end < listing->rows.count && listing->rows.items[end].is_folded)
            end++;
        if (end - first < SHORTEST_FOLD)
            unfold(listing, first, end);
    }
}

void fold_cold_rows(struct listing *listing, uint64_t whole) {
    vector_for_each (row, &listing->rows)
        row->is_folded = true;
    unfold_hot_rows(listing, whole);
    if (listing->missing)
        return;
    unfold_hot_loops(listing, whole);
    unfold_short_folds(listing);
}
