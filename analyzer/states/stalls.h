// The stalls of one quota, whatever those above it do.
#pragma once

#include "analyzer/states/budget.h"

// A thread of a stalled quota runs only until it would return to user mode.
#define LONGEST_STALLED_TURN_NS (200 * NS_PER_US)

static inline struct seat *seat_of(struct quota *quota, uint32_t number) {
    vector_cover(&quota->seat_places, number);
    uint32_t *place = &quota->seat_places.items[number];
    if (!*place) {
        vector_push(&quota->seats, (struct seat){});
        *place = (uint32_t)quota->seats.count;
    }
    return &quota->seats.items[*place - 1];
}

static inline void set_stall(struct quota *quota, struct seat *seat, uint64_t since) {
    quota->stalled_seats += (uint64_t)(!!since - !!seat->stalled_since);
    quota->stall_starts += since - seat->stalled_since;
    seat->stalled_since = since;
}

static inline uint64_t length_of(struct time_span span) {
    return span.to - span.from;
}

// Where a stall would lie in the wait, if nothing else explained that. It changes nothing.
struct time_span stalls_claim(struct quota *quota, const struct runnable_wait *wait);
// For a nested quota, the verdict may lack what stalls_since then has.
struct verdict stalls_judge(struct quota *quota, const struct runnable_wait *wait);
// Those that were placed, and end after this time.
struct verdict stalls_since(const struct seat *seat, uint64_t time);
