// One quota: what quotas.c reads of it in the trace, and what stalls.c learns on the way.
#pragma once

#include "analyzer/states/quotas.h"

#define KEPT_RETURNS 12

// What cpu.stat had gained since the reading before.
struct throttling {
    uint64_t time;
    uint64_t ns;
    uint64_t periods;
    uint64_t unspent_ns;
};

// The quota on one CPU.
struct seat {
    uint64_t left_at;         // When one of its threads last left.
    uint64_t stalled_since;   // 0 unless one is waiting that the quota may have stopped.
    struct time_span absence; // The longest in the last period, in which none of them ran.
    uint64_t paid_release;    // The last release whose stall here came out of the budget.
    VECTOR(struct time_span) stalls;
};

struct quota {
    struct quota *outer; // The nearest one above it that bites.
    bool bites;          // Its cpu.stat counts a stall, or was never read.
    bool is_nested;      // It bites, and so does one above or below it.
    name_id path;
    timeline periods; // 0 while it is lifted.
    VECTOR(struct throttling) readings;
    const struct fact *last_stat;

    VECTOR(struct seat) seats;
    u32_vector seat_places; // By number: the index, plus one.
    uint64_t stalled_seats;
    uint64_t stall_starts; // The sum of their `stalled_since`.
    uint64_t last_stall;
    uint64_t release;         // The latest.
    uint64_t released_seats;  // How many that one freed.
    uint64_t explained_until; // By the stall of another quota.
    uint64_t phase; // A time at which a period ended, or just after one; 0 if none is known.
    uint64_t returns[KEPT_RETURNS];
    size_t return_count;
    struct time_span alone;          // The verdict on a wait that shares no stall with others.
    VECTOR(struct time_span) joined; // The verdict of this quota and those above it.
};
