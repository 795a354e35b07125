// A kernel may record a sample's user frames later, in a record of their own, when the task returns
// to user mode. The sample's chain then ends with a cookie that this record repeats.
#pragma once

#include "formats/sample.h"
#include "formats/trace.h"

// One reader's view of them. All zeroes is ready for a trace that defers nothing.
struct deferred_chains {
    struct span chunk;
    struct map in_chunk; // From a task's cookie to the offset of its frames.
    const struct late_chains *late;
    u64_vector joined;
};

// The frames that are not in the same chunk as their samples, shared by all readers. Finding them
// takes two passes over the trace, so the result is NULL, at once, if it defers nothing.
struct late_chains *late_chains_find(const struct trace *trace, const struct workers *workers);
void late_chains_destroy(struct late_chains *late);

void deferred_chains_deinit(struct deferred_chains *chains);
// Call it with each chunk, before its samples are joined.
void deferred_chains_enter(struct deferred_chains *chains, const struct trace *trace,
                           const struct late_chains *late, struct span records);
// Completes the chain of a sample whose tail is decoded, until the next call.
void deferred_chains_join(struct deferred_chains *chains, struct sample *sample);
