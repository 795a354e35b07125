// Sums of time by id. A large host has millions of them, so they take less than half the room that
// they would in a map. All zeroes is an empty tally.
#pragma once

#include "src/base.h"

struct __attribute__((packed, aligned(4))) tally_item {
    uint32_t id;
    uint64_t ns; // 0 in a free place.
};

struct tally {
    struct tally_item *items;
    uint32_t capacity;
    uint32_t count;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared.
#define tally_for_each(item, tally)                                                                \
    for (const struct tally_item *item = (tally)->items;                                           \
         item && item < (tally)->items + (tally)->capacity; item++)                                \
        if (item->ns)
// NOLINTEND(bugprone-macro-parentheses)

void tally_deinit(struct tally *tally);
// `ns` is not 0.
void tally_add(struct tally *tally, uint32_t id, uint64_t ns);
