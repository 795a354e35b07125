// The longest waits, as text and as data.
#pragma once

#include "analyzer/output/table.h"
#include "analyzer/waits/longest_waits.h"
#include "analyzer/waits/shaper.h"

struct waits_layout {
    struct replay *replay;
    const struct longest_waits *waits;
    struct time_span window;
    size_t most;
    struct anatomy *anatomy;
    struct shaper *shaper;
};

// A section for each class. The waits of one kind stand together, over the stacks of the longest.
void write_waits_text(struct output *output, const struct waits_layout *layout);
// Those that were seen whole, longest first, and then the others.
void write_waits_data(struct output *output, enum format format, const struct waits_layout *layout);

static inline struct frame_list stack_of_wait(const struct waits_layout *layout,
                                              const struct long_wait *wait) {
    return without_switching(layout->anatomy,
                             stack_store_frames(layout->waits->stacks, wait->stack));
}

static inline struct frame_list stack_of_waker(const struct waits_layout *layout,
                                               const struct long_wait *wait) {
    return without_waking(layout->anatomy,
                          stack_store_frames(layout->waits->stacks, wait->waker_stack));
}

// As ISO 8601; empty if the trace does not know the wall clock.
void format_trace_time(const struct replay *replay, uint64_t time, char text[WALL_CLOCK_TEXT_SIZE]);
