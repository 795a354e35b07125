#include "src/sort.h"

#include <string.h>

#include "src/vector.h"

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
    size_t places[DIGIT_VALUES] = {};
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
    AUTO_FREE struct keyed *spare = reallocate(nullptr, count, sizeof *spare);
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

// Texts that are alike in their first `depth` bytes.
struct alike {
    size_t first;
    size_t end;
    size_t depth;
};

// The first eight bytes, as a number that compares as they do.
static uint64_t key_of_text(const char *text) {
    uint64_t key = 0;
    for (unsigned shift = 64; shift && *text;)
        key |= (uint64_t)(uint8_t)*text++ << (shift -= 8);
    return key;
}

void rank_texts(const char *const *texts, size_t count, uint32_t *ranks) {
    AUTO_FREE struct keyed *order = reallocate(nullptr, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i].value = i;
    AUTO_VECTOR VECTOR(struct alike) unsorted = {};
    vector_push(&unsorted, (struct alike){0, count});
    while (unsorted.count) {
        struct alike run = unsorted.items[--unsorted.count];
        for (size_t i = run.first; i < run.end; i++)
            order[i].key = key_of_text(texts[order[i].value] + run.depth);
        sort_keyed(order + run.first, run.end - run.first);
        for (size_t first = run.first, end = first; first < run.end; first = end) {
            for (; end < run.end && order[end].key == order[first].key; end++)
                ranks[order[end].value] = (uint32_t)first + 1;
            if (end - first > 1 && order[first].key % 256)
                vector_push(&unsorted, (struct alike){first, end, run.depth + 8});
        }
    }
}
