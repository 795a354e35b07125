// The figures of each group in each period, and how they become the rows of a tree.
#pragma once

#include "analyzer/accounts/cgroup_accounts.h"

struct account {
    uint32_t period;
    uint32_t group;
    const char *name;
    struct account *parent, *first_child, *next_sibling;
    uint64_t *with_descendants;
    uint64_t own[];
};

struct ledger {
    struct cgroup_accounts *result;
    struct groups groups;
    VECTOR(struct account *) accounts;
    struct map by_place;             // The index, plus one.
    VECTOR(struct account *) latest; // By group.
    u64_vector blocked_ns;           // The same.
};

void ledger_deinit(struct ledger *ledger);

struct account *ledger_look_up(struct ledger *ledger, uint32_t period, uint32_t group);

static inline uint64_t *ledger_figures(struct ledger *ledger, size_t period, uint32_t group) {
    struct account *latest = group < ledger->latest.count ? ledger->latest.items[group] : nullptr;
    return latest && latest->period == period
               ? latest->own
               : ledger_look_up(ledger, (uint32_t)period, group)->own;
}

// Adds an amount that grew evenly over `span`.
static inline void ledger_spread(struct ledger *ledger, uint32_t group, size_t figure,
                                 struct time_span span, uint64_t amount) {
    const struct periods *periods = &ledger->result->periods;
    size_t first = period_of(periods, span.from), last = period_of(periods, span.to);
    if (first == last) {
        ledger_figures(ledger, first, group)[figure] += amount;
        return;
    }
    for (size_t i = first; i <= last; i++)
        ledger_figures(ledger, i, group)[figure] += period_share(periods, i, span, amount);
}

// By period, every sleeping thread would give its group an account in each.
static inline void ledger_add_blocked(struct ledger *ledger, uint32_t group, uint64_t ns) {
    vector_cover(&ledger->blocked_ns, group);
    ledger->blocked_ns.items[group] += ns;
}

// Fills in the result's rows.
void ledger_close(struct ledger *ledger, const struct account_options *options);
