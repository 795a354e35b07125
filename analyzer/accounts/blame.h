// Sums of waiting time by period, victim and culprit, and how they become rows.
#pragma once

#include "analyzer/accounts/neighbours.h"

// A holder of a CPU, or another reason to wait, told apart as finely as the question needs.
struct suspect {
    enum culprit_kind kind; // Never CULPRIT_SELF: that depends on the victim.
    uint32_t group;
    name_id comm;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
};

// One victim's waits in one period.
struct grievance {
    uint32_t period;
    uint32_t victim;
    struct map ns_by_suspect;
};

struct blame {
    struct groups groups;
    struct interner *suspects;
    VECTOR(struct grievance) grievances;
    struct map by_place; // The index, plus one.
};

void blame_init(struct blame *blame, const struct history *history, enum grouping grouping);
void blame_deinit(struct blame *blame);

static inline uint32_t blame_add_suspect(const struct blame *blame, struct suspect suspect) {
    return intern(blame->suspects, &suspect, sizeof suspect, NULL);
}

static inline const struct suspect *blame_suspect(const struct blame *blame, uint32_t id) {
    return (const struct suspect *)interned_key(blame->suspects, id).bytes;
}

// The map to add to, until the next call.
static inline struct map *blame_sums(struct blame *blame, uint32_t period, uint32_t victim) {
    uint64_t found = map_get(&blame->by_place, pair_key(period, victim));
    if (!found) {
        vector_push(&blame->grievances, (struct grievance){period, victim});
        found = blame->grievances.count;
        map_set(&blame->by_place, pair_key(period, victim), found);
    }
    return &blame->grievances.items[found - 1].ns_by_suspect;
}

void blame_list_rows(const struct blame *blame, struct neighbours *neighbours);
