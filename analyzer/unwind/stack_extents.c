#include "analyzer/unwind/stack_extents.h"

// A thread has a new stack after an exec, and many if it runs coroutines.
#define STACK_REGION_BITS 20
#define SMALLEST_COPY 512
// The kernel takes a multiple of 8 below 65535.
#define LARGEST_COPY 65528
// For the frames above the highest that was seen.
#define MARGIN 256

void stack_extents_deinit(struct stack_extents *extents) {
    map_deinit(&extents->highest);
    map_deinit(&extents->deepest);
}

static void raise_to(struct map *map, uint64_t key, uint64_t value) {
    if (value > map_get(map, key))
        map_set(map, key, value);
}

void stack_extents_add(struct stack_extents *extents, uint32_t tid, uint64_t sp, uint64_t highest,
                       bool was_cut) {
    uint64_t stack = pair_key(tid, (uint32_t)(sp >> STACK_REGION_BITS));
    raise_to(&extents->highest, stack, highest);
    if (was_cut)
        raise_to(&extents->deepest, stack, ~sp);
}

void stack_extents_merge(struct stack_extents *extents, const struct stack_extents *other) {
    map_for_each (slot, &other->highest)
        raise_to(&extents->highest, slot->key, slot->value);
    map_for_each (slot, &other->deepest)
        raise_to(&extents->deepest, slot->key, slot->value);
}

uint32_t stack_extents_copy_size(const struct stack_extents *extents) {
    uint64_t largest = 0;
    map_for_each (slot, &extents->deepest)
        largest = max_u64(largest, map_get(&extents->highest, slot->key) - ~slot->value);
    uint32_t size = SMALLEST_COPY;
    while (size < LARGEST_COPY && size - MARGIN < largest)
        size *= 2;
    return largest ? (uint32_t)min_u64(size, LARGEST_COPY) : 0;
}
