#include "analyzer/hist/flaw_counter.h"

#include "analyzer/unwind/unwind.h"

void flaw_counter_deinit(struct flaw_counter *counter) {
    vector_deinit(&counter->frames);
    vector_deinit(&counter->leaves);
    map_deinit(&counter->leaf_by_binary);
}

static uint64_t leaf_of(struct flaw_counter *counter, const struct frame *frame) {
    vector_cover(&counter->leaves, 0);
    if (!(frame->flags & FRAME_UNNAMED))
        return 0;
    if (!map_get(&counter->leaf_by_binary, (uintptr_t)frame->binary)) {
        map_set(&counter->leaf_by_binary, (uintptr_t)frame->binary, counter->leaves.count);
        vector_push(&counter->leaves, (struct leaf_weight){frame->binary});
    }
    return map_get(&counter->leaf_by_binary, (uintptr_t)frame->binary);
}

static struct frame_traits look_into(struct flaw_counter *counter, const struct catalog *catalog,
                                     const struct frame *frame) {
    const char *name =
        frame->flags & FRAME_UNNAMED ? nullptr : catalog_name(catalog, frame->symbol);
    return (struct frame_traits){
        .leaf = leaf_of(counter, frame) & 0x3fffffff,
        .is_known = true,
        .may_be_root = frame->flags & FRAME_IN_KERNEL ||
                       function_starts_thread(name, catalog_name(catalog, frame->dso))};
}

static inline struct frame_traits traits_of(struct flaw_counter *counter,
                                            const struct catalog *catalog, frame_id id) {
    vector_cover(&counter->frames, id);
    if (!counter->frames.items[id].is_known)
        counter->frames.items[id] = look_into(counter, catalog, catalog_frame(catalog, id));
    return counter->frames.items[id];
}

static bool lacks_frames(const struct weighted_stack *stack) {
    bool lacks = false;
    for (size_t i = 0; i < stack->depth; i++)
        lacks |= stack->frames[i] == FRAME_TRUNCATED;
    return lacks;
}

// The kernel follows the frame pointer even of code that keeps something else in that register.
static bool goes_astray(struct flaw_counter *counter, const struct catalog *catalog,
                        const struct weighted_stack *stack) {
    size_t depth = stack->depth;
    while (depth && stack->frames[depth - 1] == FRAME_UNKNOWN)
        depth--;
    return depth && depth < stack->depth &&
           !traits_of(counter, catalog, stack->frames[depth - 1]).may_be_root;
}

void flaw_counter_add(struct flaw_counter *counter, const struct catalog *catalog,
                      const struct weighted_stack *stack) {
    uint64_t weight = stack->amount.weight;
    size_t leaf = traits_of(counter, catalog, stack->frames[0]).leaf;
    counter->leaves.items[leaf].weight += weight;
    counter->sums.kept += weight;
    counter->sums.with_callers += stack->depth > 1 ? weight : 0;
    counter->sums.truncated += lacks_frames(stack) ? weight : 0;
    counter->sums.astray += goes_astray(counter, catalog, stack) ? weight : 0;
}

void flaw_counter_merge(const struct flaw_counter *counter, struct hist_flaws *flaws) {
    flaws->kept += counter->sums.kept;
    flaws->truncated += counter->sums.truncated;
    flaws->astray += counter->sums.astray;
    flaws->with_callers += counter->sums.with_callers;
    for (size_t i = 1; i < counter->leaves.count; i++) {
        struct leaf_weight leaf = counter->leaves.items[i];
        if (leaf.binary)
            map_add(&flaws->unnamed, (uintptr_t)leaf.binary, leaf.weight);
        else
            flaws->unmapped += leaf.weight;
    }
}
