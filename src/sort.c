#include "src/sort.h"

#include <string.h>

#include "src/memory.h"

#define DIGIT_BITS 8
#define DIGIT_VALUES (1u << DIGIT_BITS)
#define SHORT_ARRAY 48

static void insertion_sort(struct keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct keyed item = items[i];
        size_t place = i;
        for (; place && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void distribute(const struct keyed *from, struct keyed *to, size_t count, unsigned shift) {
    size_t places[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGIT_VALUES]++;
    for (size_t digit = 0, place = 0; digit < DIGIT_VALUES; digit++) {
        size_t with_digit = places[digit];
        places[digit] = place;
        place += with_digit;
    }
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void sort_keyed(struct keyed *items, size_t count) {
    if (count <= SHORT_ARRAY) {
        insertion_sort(items, count);
        return;
    }
    uint64_t varying_bits = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying_bits |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;
    AUTO_FREE struct keyed *spare = reallocate(NULL, count, sizeof *spare);
    struct keyed *current = items;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!((varying_bits >> shift) % DIGIT_VALUES))
            continue;
        struct keyed *other = current == items ? spare : items;
        distribute(current, other, count, shift);
        current = other;
    }
    if (current != items)
        memcpy(items, current, count * sizeof *items);
}
