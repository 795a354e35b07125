#include "analyzer/waits/shaper.h"

struct shaper_worker {
    struct anatomy anatomy;
    u32_vector frames;
    char keeps_cache_lines_apart[64];
};

struct shaper {
    struct stack_shape shape;
    unsigned needs;
    struct stack_sink sink;
    frame_id only_kernel; // These two stand for a stack that lacks the side asked for.
    frame_id only_user;
    frame_id delimiter;
    VECTOR(struct shaper_worker) workers;
};

static bool changes_frames(struct stack_shape shape) {
    return shape.user_only || shape.kernel_only || shape.delimited;
}

unsigned shaper_needs(struct stack_shape shape, unsigned needs) {
    return needs | (shape.user_only && needs & NEED_LEAF ? NEED_CALLERS : 0);
}

struct shaper *shaper_create(struct stack_shape shape, unsigned needs, struct stack_sink sink,
                             const struct catalog *catalog, unsigned workers) {
    struct shaper *shaper = allocate_zeroed(1, sizeof *shaper);
    *shaper = (struct shaper){shape,
                              needs,
                              sink,
                              catalog_add_marker(catalog, "[kernel]", FRAME_IN_KERNEL),
                              catalog_add_marker(catalog, "[user]", 0),
                              catalog_add_marker(catalog, "-", 0)};
    for (unsigned i = 0; i < workers; i++)
        vector_push(&shaper->workers, (struct shaper_worker){{catalog}});
    return shaper;
}

void shaper_destroy(struct shaper *shaper) {
    if (!shaper)
        return;
    vector_for_each (worker, &shaper->workers) {
        anatomy_deinit(&worker->anatomy);
        vector_deinit(&worker->frames);
    }
    vector_deinit(&shaper->workers);
    free(shaper);
}

struct frame_list shape_stack(struct shaper *shaper, unsigned worker, struct frame_list stack) {
    if (!changes_frames(shaper->shape))
        return stack;
    struct shaper_worker *own = &shaper->workers.items[worker];
    size_t kernel = count_kernel_frames(&own->anatomy, stack);
    bool has_user = kernel < stack.depth && (!kernel || stack.frames[kernel] != FRAME_TRUNCATED);
    // A marker that stands for a whole stack belongs to both sides.
    const struct frame *leaf = catalog_frame(own->anatomy.catalog, stack.frames[0]);
    if (leaf->symbol && leaf->symbol == leaf->dso && !(leaf->flags & FRAME_UNNAMED))
        return stack;
    if (shaper->shape.kernel_only)
        return kernel ? (struct frame_list){stack.frames, kernel}
                      : (struct frame_list){&shaper->only_user, 1};
    if (shaper->shape.user_only)
        return has_user ? (struct frame_list){stack.frames + kernel, stack.depth - kernel}
                        : (struct frame_list){&shaper->only_kernel, 1};
    if (!kernel || !has_user)
        return stack;
    own->frames.count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        if (i == kernel)
            vector_push(&own->frames, shaper->delimiter);
        vector_push(&own->frames, stack.frames[i]);
    }
    return (struct frame_list){own->frames.items, own->frames.count};
}

static void add_stack(void *argument, unsigned worker, const struct weighted_stack *stack) {
    struct shaper *shaper = argument;
    struct anatomy *anatomy = &shaper->workers.items[worker].anatomy;
    struct frame_list frames = {stack->frames, stack->depth};
    struct stack_context context = *stack->context;
    if (shaper->needs & NEED_CALL_SITE && !context.caller) {
        context.syscall = name_syscall(anatomy, frames);
        context.caller = name_caller(anatomy, frames);
    }
    frames = shape_stack(shaper, worker, frames);
    shaper->sink.add(
        shaper->sink.argument, worker,
        &(struct weighted_stack){&context, frames.frames, frames.depth, stack->amount});
}

struct stack_sink shaper_sink(struct shaper *shaper) {
    bool has_work = changes_frames(shaper->shape) || shaper->needs & NEED_CALL_SITE;
    return has_work ? (struct stack_sink){add_stack, shaper} : shaper->sink;
}
