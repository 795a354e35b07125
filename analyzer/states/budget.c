#include "analyzer/states/budget.h"

struct budget budget_find(struct quota *quota, struct time_span span) {
    size_t index = vector_count_up_to(&quota->readings, span.from);
    struct budget budget = {};
    if (index == quota->readings.count)
        return budget;
    budget.first = budget.end = &quota->readings.items[index];
    for (; index < quota->readings.count && !budget.known; index++, budget.end++) {
        budget.sum.ns += budget.end->ns;
        budget.sum.periods += budget.end->periods;
        budget.sum.unspent_ns += budget.end->unspent_ns;
        // The first reading has nothing to be compared with.
        budget.known = budget.end->time >= span.to && index;
    }
    return budget;
}

uint64_t budget_usual_stall(const struct budget *budget) {
    return budget->sum.ns / max_u64(1, budget->sum.periods);
}

uint64_t budget_fitting_stall(const struct budget *budget, uint64_t room_ns) {
    uint64_t longest = 0;
    for (const struct throttling *reading = budget->first; reading != budget->end; reading++) {
        uint64_t ns = reading->unspent_ns / max_u64(1, reading->periods);
        if (reading->unspent_ns > reading->ns / 4 && stall_fits(ns, room_ns))
            longest = max_u64(longest, ns);
    }
    return longest;
}

uint64_t budget_stall_of_a_seat(const struct budget *budget, const struct quota *quota) {
    return budget_usual_stall(budget) / max_u64(1, quota->released_seats);
}

void budget_spend(const struct budget *budget, uint64_t ns) {
    for (struct throttling *reading = budget->first; reading != budget->end; reading++) {
        uint64_t taken = min_u64(ns, reading->unspent_ns);
        reading->unspent_ns -= taken;
        ns -= taken;
    }
}
