// Chooses the rows of a listing that are worth reading, and folds the rest.
#pragma once

#include "analyzer/annotate/listing.h"

// From 1% on, a part is shown.
static inline bool is_worth_showing(uint64_t part, uint64_t whole) {
    return part && threshold_admits((struct threshold){ONE_PERCENT}, part, whole);
}

// `whole` is what shares are of.
void fold_cold_rows(struct listing *listing, uint64_t whole);
