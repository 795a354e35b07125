// Stands between a replay and its sink, for samples and waits alike: names each stack's system call
// and caller, and then keeps the side of it that was asked for.
#pragma once

#include "analyzer/waits/anatomy.h"

struct stack_shape {
    bool user_only;
    bool kernel_only;
    bool delimited; // A frame "-" parts the kernel's frames from the user's.
};

struct shaper;

// What the stacks must hold for a sink with these needs.
unsigned shaper_needs(struct stack_shape shape, unsigned needs);

struct shaper *shaper_create(struct stack_shape shape, unsigned needs, struct stack_sink sink,
                             const struct catalog *catalog, unsigned workers);
void shaper_destroy(struct shaper *shaper);

struct stack_sink shaper_sink(struct shaper *shaper);
// The result is valid until the worker's next use of the shaper.
struct frame_list shape_stack(struct shaper *shaper, unsigned worker, struct frame_list stack);
