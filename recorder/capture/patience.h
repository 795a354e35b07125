#pragma once

#include <stdatomic.h>

#include "recorder/capture/reducer.h"
#include "recorder/output/sink.h"
#include "src/threads.h"

// A thread that reads other people's files can hang on a dead file server. This waits for it as
// long as it counts `steps`, or only waits for the output.
static inline bool wait_while_it_moves(bool (*is_done_within)(void *argument, uint64_t ns),
                                       void *argument, const atomic_uint *steps,
                                       const struct sink *sink) {
    unsigned seen = *steps;
    for (int still = 0; still <= REDUCER_PATIENCE_SECONDS + 1; seen = *steps) {
        if (is_done_within(argument, NS_PER_SECOND))
            return true;
        still = *steps != seen || sink_is_backed_up(sink) ? 0 : still + 1;
    }
    return false;
}
