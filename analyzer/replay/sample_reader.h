// Reads the selected samples of a trace, whole, one chunk at a time and on any worker: with their
// CPU, their deferred frames, and one sample for each counter that a leader read.
#pragma once

#include "analyzer/replay/census.h"
#include "analyzer/replay/stack.h"

struct sample_reader;

// The sample's tail is decoded only if needs_sample_tail says so.
typedef void sample_visitor(void *argument, const struct sample *sample, name_id event,
                            uint64_t weight);

// Samples with branches are never cut.
static inline enum sample_detail detail_for(unsigned needs) {
    return needs & NEED_CALLERS  ? WHOLE_SAMPLES
           : needs & NEED_CGROUP ? WITHOUT_CHAINS
                                 : SAMPLE_HEADS;
}

static inline bool needs_sample_tail(unsigned needs, const struct sample *sample) {
    return needs & (NEED_CALLERS | NEED_BRANCH_STACK | NEED_CGROUP) ||
           !sample_head_tells_place(sample);
}

// Fails if the selection asks for what the trace does not have.
[[nodiscard]] struct error *sample_reader_create(struct replay *replay, unsigned needs,
                                                 struct sample_reader **reader);
void sample_reader_destroy(struct sample_reader *reader);

// By event, its name in reports; NAME_NONE if it is not selected.
const u32_vector *sample_reader_events(const struct sample_reader *reader);
// Each chunk is read at most once. One that holds nothing selected may be skipped. Without a
// visitor, records are only counted.
void sample_reader_read(struct sample_reader *reader, size_t chunk, unsigned worker,
                        sample_visitor *visit, void *argument);
// Starts `census` with what all workers met.
void sample_reader_census(const struct sample_reader *reader, struct census *census);
