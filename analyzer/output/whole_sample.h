#pragma once

#include "analyzer/replay/ordered.h"
#include "analyzer/replay/resolver.h"

// One sample with all that is known of it, for the formats that show samples one by one.
struct whole_sample {
    const struct sample *sample;
    const struct stack_context *context;
    uint64_t weight;
    uint64_t jit_time;
    struct frame_list stack;
    const uint64_t *addresses; // With NEED_ADDRESSES, one for each frame.
    bool has_chain;
};
