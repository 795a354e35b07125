// A typed, growing array. All zeroes is an empty one. The macros evaluate `vector` more than once.
#pragma once

#include "src/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        typeof(type) *items;                                                                       \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define vector_reserve(vector, wanted)                                                             \
    ((void)((vector)->items = vector_grown((vector)->items, &(vector)->capacity, (wanted),         \
                                           sizeof *(vector)->items)))

#define vector_push(vector, ...)                                                                   \
    do {                                                                                           \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                          \
        (vector)->count++;                                                                         \
    } while (0)

// Lengthens the vector with zeroed items until `index` is one of them.
#define vector_cover(vector, index)                                                                \
    ((void)((vector)->items =                                                                      \
                vector_covering((vector)->items, &(vector)->count, &(vector)->capacity, (index),   \
                                sizeof *(vector)->items)))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared.
#define vector_for_each(item, vector)                                                              \
    for (typeof(*(vector)->items) *item = (vector)->items;                                         \
         item && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

#define vector_deinit(vector)                                                                      \
    (free((vector)->items), (vector)->items = nullptr, (vector)->count = (vector)->capacity = 0)

// For a local vector: `AUTO_VECTOR VECTOR(int) numbers = {0};`
#define AUTO_VECTOR AUTO_FREE

typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;
// Owns its strings.
typedef VECTOR(char *) string_vector;

bool u32_vector_has(const u32_vector *numbers, uint32_t wanted);
void string_vector_deinit(string_vector *strings);
bool string_vector_has(const string_vector *strings, const char *wanted);

NEVER_NULL static inline void *vector_grown(void *items, size_t *capacity, size_t wanted,
                                            size_t item_size) {
    if (__builtin_expect(items && wanted <= *capacity, 1))
        return items;
    *capacity = max_u64(wanted, *capacity * 2);
    return reallocate(items, *capacity, item_size);
}

NEVER_NULL static inline void *vector_covering(void *items, size_t *count, size_t *capacity,
                                               size_t index, size_t item_size) {
    if (__builtin_expect(items && index < *count, 1))
        return items;
    char *grown = vector_grown(items, capacity, index + 1, item_size);
    __builtin_memset(grown + *count * item_size, 0, (index + 1 - *count) * item_size);
    *count = index + 1;
    return grown;
}
