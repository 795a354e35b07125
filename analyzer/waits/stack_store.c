#include "analyzer/waits/stack_store.h"

#include "analyzer/replay/collector.h"

struct stack_store {
    struct replay *replay;
    unsigned needs;
    struct interner *stacks;
    struct resolver *resolver; // For parked stacks.
    struct collector *collectors[MAX_WORKERS];
};

static uint32_t add_frames(struct stack_store *store, struct frame_list list) {
    return intern(store->stacks, list.frames, list.depth * sizeof *list.frames, nullptr);
}

struct stack_store *stack_store_create(struct replay *replay, unsigned needs) {
    static const char *const first_stacks[] = {[STACK_NOT_RECORDED] = "[no stack]",
                                               [STACK_NOT_SAMPLED] = "[not sampled]",
                                               [STACK_NOT_STARTED] = "[new thread]"};
    needs = NEED_STACKS | (needs & (NEED_LINES | NEED_INLINES | NEED_ADDRESSES | NEED_BINARIES));
    struct stack_store *store = allocate_zeroed(1, sizeof *store);
    *store =
        (struct stack_store){replay, needs, interner_create(0), resolver_create(replay, needs)};
    for (size_t i = 0; i < ARRAY_SIZE(first_stacks); i++) {
        frame_id marker = catalog_add_marker(replay->catalog, first_stacks[i], 0);
        add_frames(store, (struct frame_list){&marker, 1});
    }
    binaries_prefetch_kernel(replay->binaries);
    return store;
}

void stack_store_destroy(struct stack_store *store) {
    if (!store)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(store->collectors); i++)
        collector_destroy(store->collectors[i]);
    resolver_destroy(store->resolver);
    interner_destroy(store->stacks);
    free(store);
}

uint32_t stack_store_add_sample(struct stack_store *store, unsigned worker,
                                const struct sample *sample) {
    struct collector **collector = &store->collectors[worker];
    if (!*collector)
        *collector = collector_create(store->replay, store->needs, (struct stack_sink){}, worker);
    // The weight of a raw stack is free to remember its number.
    struct raw_entry *entry = collector_find(*collector, sample);
    if (!entry->weight)
        entry->weight = add_frames(store, collector_resolve(*collector, entry));
    return (uint32_t)entry->weight;
}

// The same frame as the resolver makes of an address in this function.
static frame_id kernel_frame_named(const struct stack_store *store, const char *function) {
    const struct catalog *catalog = store->replay->catalog;
    struct frame frame = {catalog_add_name(catalog, function),
                          catalog_add_name(catalog, "[kernel.kallsyms]"), FRAME_IN_KERNEL};
    if (store->needs & NEED_LINES) {
        frame.srcline = frame.symbol;
        frame.srcfile = NAME_UNKNOWN;
    }
    return catalog_add_frame(catalog, &frame);
}

static uint32_t add_parked(struct stack_store *store, const struct fact *found) {
    AUTO_VECTOR u32_vector frames = {};
    AUTO_FREE char *lines = string_copy(found->thread.kernel_stack);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            vector_push(&frames, kernel_frame_named(store, line));
    if (found->thread.user_ip) {
        struct task task = history_find_task(&store->replay->history, (uint32_t)found->thread.pid,
                                             (uint32_t)found->thread.tid, found->time);
        struct frame_list user =
            resolve_address(store->resolver, &(struct raw_stack){task.layout, task.jit_time},
                            found->thread.user_ip, false);
        for (size_t i = 0; i < user.depth; i++)
            vector_push(&frames, user.frames[i]);
    }
    return frames.count ? add_frames(store, (struct frame_list){frames.items, frames.count})
                        : STACK_NOT_RECORDED;
}

uint32_t stack_store_add_wait(struct stack_store *store, const struct wait *wait) {
    if (wait->stack || wait->switched_out)
        return wait->stack;
    if (wait->found)
        return add_parked(store, wait->found);
    return wait_began_at_birth(wait) ? STACK_NOT_STARTED : STACK_NOT_RECORDED;
}

struct frame_list stack_store_frames(const struct stack_store *store, uint32_t stack) {
    struct span key = interned_key(store->stacks, stack);
    return (struct frame_list){(const frame_id *)key.bytes, key.size / sizeof(frame_id)};
}
