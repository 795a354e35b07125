// Narrows a search among many sorted numbers to a few. It cuts their range into equal slices, and
// knows how many lie before each. All zeroes is empty.
#pragma once

#include "src/vector.h"

struct slices {
    uint64_t base;
    unsigned shift;
    u32_vector counts_before;
};

// The places from `first` up to `end`.
struct index_range {
    size_t first;
    size_t end;
};

typedef uint64_t number_reader(const void *numbers, size_t index);

// Numbers that are out of order make searches wrong, but no range reaches beyond `count`.
void slices_init(struct slices *slices, const void *numbers, size_t count, number_reader *read);
void slices_deinit(struct slices *slices);

// All numbers before the range are at or below `number`, and all after it are above.
static inline struct index_range slices_find(const struct slices *slices, uint64_t number) {
    if (!slices->counts_before.count || number < slices->base)
        return (struct index_range){};
    size_t slice =
        min_u64((number - slices->base) >> slices->shift, slices->counts_before.count - 2);
    const uint32_t *before = &slices->counts_before.items[slice];
    return (struct index_range){before[0], before[1]};
}
