// What a trace cannot tell about waits, and one line for each that says why.
#pragma once

#include "analyzer/states/states.h"

// Of the threads that a result is about.
struct time_totals {
    uint64_t ns[STATE_COUNT];
};

static inline void time_totals_add(struct time_totals *totals, const struct interval *interval) {
    totals->ns[interval->state] += interval->span.to - interval->span.from;
}

uint64_t time_totals_sum(const struct time_totals *totals);

// Runs the state machine, and notes what the trace lacks. `totals` is the observer's to fill.
[[nodiscard]] struct error *observe_and_note(struct replay *replay, const struct observer *observer,
                                             const struct time_totals *totals, struct notes *notes);
