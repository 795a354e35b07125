// A hash map from any 64-bit key to a value other than 0. All zeroes is an empty map. Threads may
// share one that nobody changes.
#pragma once

#include "src/hash.h"

struct map_slot {
    uint64_t key;
    uint64_t value; // 0 in an empty slot.
};

struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `slot` is a name being declared.
#define map_for_each(slot, map)                                                                    \
    for (struct map_slot *slot = map_next(map, nullptr); slot; slot = map_next(map, slot))
// NOLINTEND(bugprone-macro-parentheses)

void map_deinit(struct map *map);
void map_set(struct map *map, uint64_t key, uint64_t value);
// Adds to the key's value, which starts at 0.
void map_add(struct map *map, uint64_t key, uint64_t amount);
struct map_slot *map_next(const struct map *map, const struct map_slot *previous);

// The slot that holds the key, or else the empty one where it belongs.
static inline struct map_slot *map_probe(const struct map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t index = hash_u64(key) & mask;
    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & mask;
    return &map->slots[index];
}

// 0 if the key is absent.
static inline uint64_t map_get(const struct map *map, uint64_t key) {
    return map->slots ? map_probe(map, key)->value : 0;
}

// For a map whose values are addresses.
static inline void *map_get_pointer(const struct map *map, uint64_t key) {
    return (void *)(uintptr_t)map_get(map, key); // NOLINT(performance-no-int-to-ptr)
}

static inline void map_prefetch(const struct map *map, uint64_t key) {
    if (map->slots)
        __builtin_prefetch(&map->slots[hash_u64(key) & (map->capacity - 1)]);
}

static inline uint64_t pair_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}
