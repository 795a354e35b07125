#include "analyzer/unwind/stack_extents.h"

// A thread has a new stack after an exec, and many if it runs coroutines.
#define STACK_REGION_BITS 24
// The kernel takes a multiple of 8 below 65535.
#define LARGEST_COPY 65528
// For a stack that was never seen whole.
#define SMALLEST_GUESS (8 * KIB)
#define GUESSED_GROWTH 4
// A larger copy is not advised if it would mend only one cut stack in so many.
#define FEW 4

void stack_extents_deinit(struct stack_extents *extents) {
    map_deinit(&extents->tops);
    map_deinit(&extents->deepest);
}

static void raise_to(struct map *map, uint64_t key, uint64_t value) {
    if (value > map_get(map, key))
        map_set(map, key, value);
}

static uint64_t stack_of(uint32_t tid, uint64_t sp) {
    return pair_key(tid, (uint32_t)(sp >> STACK_REGION_BITS));
}

void stack_extents_add_whole(struct stack_extents *extents, uint32_t tid, uint64_t sp,
                             uint64_t top) {
    raise_to(&extents->tops, stack_of(tid, sp), top);
}

void stack_extents_add_cut(struct stack_extents *extents, uint32_t tid, uint64_t sp,
                           uint64_t needed, uint32_t copy_size) {
    raise_to(&extents->deepest, stack_of(tid, sp), ~sp);
    extents->outgrown++;
    extents->needed = max_u64(extents->needed, needed);
    extents->copy_size = max_u64(extents->copy_size, copy_size);
}

void stack_extents_merge(struct stack_extents *extents, const struct stack_extents *other) {
    map_for_each (slot, &other->tops)
        raise_to(&extents->tops, slot->key, slot->value);
    map_for_each (slot, &other->deepest)
        raise_to(&extents->deepest, slot->key, slot->value);
    extents->outgrown += other->outgrown;
    extents->lost += other->lost;
    extents->needed = max_u64(extents->needed, other->needed);
    extents->copy_size = max_u64(extents->copy_size, other->copy_size);
}

uint32_t stack_extents_copy_size(const struct stack_extents *extents) {
    if (extents->outgrown * FEW < extents->lost)
        return 0;
    uint64_t guess = max_u64(SMALLEST_GUESS, extents->copy_size * GUESSED_GROWTH);
    uint64_t needed = extents->needed;
    map_for_each (slot, &extents->deepest) {
        uint64_t top = map_get(&extents->tops, slot->key), sp = ~slot->value;
        needed = max_u64(needed, top > sp ? top - sp : guess);
    }
    uint64_t size = KIB;
    while (size < needed && size < LARGEST_COPY)
        size = min_u64(size * 2, LARGEST_COPY);
    return needed && size > extents->copy_size ? (uint32_t)size : 0;
}
