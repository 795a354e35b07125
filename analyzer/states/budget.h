// What a quota's cpu.stat says of some span: how much stalling there is to be placed.
#pragma once

#include "analyzer/states/quota.h"

// The readings that would tell of a release inside some span.
struct budget {
    struct throttling *first;
    struct throttling *end;
    struct throttling sum;
    bool known; // One of them was taken after the span.
};

// The kernel's count begins a little before the thread leaves.
static inline bool stall_fits(uint64_t ns, uint64_t room_ns) {
    return ns - ns / 8 <= room_ns;
}

struct budget budget_find(struct quota *quota, struct time_span span);
void budget_spend(const struct budget *budget, uint64_t ns);

// These two are of one period, summed over CPUs.
uint64_t budget_usual_stall(const struct budget *budget);
// The longest that is still to be placed, and has room in `room_ns`. 0 if none has.
uint64_t budget_fitting_stall(const struct budget *budget, uint64_t room_ns);
// The usual stall on one CPU, if as many stall as were last released.
uint64_t budget_stall_of_a_seat(const struct budget *budget, const struct quota *quota);
