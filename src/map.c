#include "src/map.h"

#include "src/memory.h"

void map_deinit(struct map *map) {
    free(map->slots);
    *map = (struct map){};
}

struct map_slot *map_next(const struct map *map, const struct map_slot *previous) {
    for (size_t i = previous ? (size_t)(previous - map->slots) + 1 : 0; i < map->capacity; i++)
        if (map->slots[i].value)
            return &map->slots[i];
    return nullptr;
}

static void grow(struct map *map) {
    struct map grown = {.capacity = max_u64(16, map->capacity * 2), .count = map->count};
    grown.slots = allocate_table(grown.capacity, sizeof *grown.slots);
    map_for_each (slot, map)
        *map_probe(&grown, slot->key) = *slot;
    free(map->slots);
    *map = grown;
}

static struct map_slot *claim(struct map *map, uint64_t key) {
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_slot *slot = map_probe(map, key);
    map->count += !slot->value;
    slot->key = key;
    return slot;
}

void map_set(struct map *map, uint64_t key, uint64_t value) {
    claim(map, key)->value = value;
}

void map_add(struct map *map, uint64_t key, uint64_t amount) {
    if (amount)
        claim(map, key)->value += amount;
}
