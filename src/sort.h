// Sorting and searching for the arrays that are too long for qsort.
#pragma once

#include "src/base.h"

struct keyed {
    uint64_t key;
    uint64_t value;
};

// Stable, and linear in `count`.
void sort_keyed(struct keyed *items, size_t count);

// Gives each text a number from 1 to `count` that compares as strcmp does. It is linear in the
// bytes that tell them apart.
void rank_texts(const char *const *texts, size_t count, uint32_t *ranks);

// Each item begins with a uint64_t, and they are sorted by it. Counts those at or below `key`.
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t key) {
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        bool within = *(const uint64_t *)((const char *)items + (low + half) * item_size) <= key;
        low = within ? low + half + 1 : low;
        count = within ? count - half - 1 : half;
    }
    return low;
}

#define vector_count_up_to(vector, key)                                                            \
    count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, key)
