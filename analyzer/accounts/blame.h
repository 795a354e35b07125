// Sums of waiting time by period, victim and culprit, and how they become rows. Any two cgroups of
// a large host may meet, so rows are made for one victim at a time.
#pragma once

#include "analyzer/accounts/groups.h"
#include "analyzer/accounts/tally.h"

enum culprit_kind {
    CULPRIT_NEIGHBOUR,
    CULPRIT_SELF,         // The victim's own threads.
    CULPRIT_THROTTLED,    // Its quota, or that of an ancestor.
    CULPRIT_UNDETERMINED, // The wait fits both a quota and a neighbour.
    CULPRIT_IDLE,         // The CPU had yet to wake up.
    CULPRIT_UNKNOWN,
};

struct neighbour_row {
    uint32_t period;
    name_id victim;
    enum culprit_kind kind;
    name_id culprit;      // A neighbour's name, or else one such as "[self]".
    name_id victim_label; // The same two for people.
    name_id culprit_label;
    // As far as they were asked for. NAME_NONE and NO_ID where no one task is to blame.
    name_id comm;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint64_t wait_ns;
    uint64_t victim_wait_ns; // Of all its rows in this period.
};

typedef VECTOR(struct neighbour_row) neighbour_row_vector;

// A holder of a CPU, or another reason to wait, told apart as finely as the question needs.
struct suspect {
    enum culprit_kind kind; // Never CULPRIT_SELF: that depends on the victim.
    uint32_t group;
    name_id comm;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
};

// One victim's waits in one period. It has at least one suspect.
struct grievance {
    uint32_t period;
    uint32_t victim;
    struct tally ns_by_suspect;
    uint64_t wait_ns; // Their sum, once the blame is closed.
};

struct blame {
    struct groups groups;
    struct interner *suspects;
    VECTOR(struct grievance) grievances;
    struct map by_place; // The index, plus one.
    unsigned kinds;      // Once it is closed: a bit for each kind of culprit.
};

void blame_init(struct blame *blame, const struct history *history, enum grouping grouping);
void blame_deinit(struct blame *blame);

static inline uint32_t blame_add_suspect(const struct blame *blame, struct suspect suspect) {
    return intern(blame->suspects, &suspect, sizeof suspect, nullptr);
}

static inline const struct suspect *blame_suspect(const struct blame *blame, uint32_t id) {
    return (const struct suspect *)interned_key(blame->suspects, id).bytes;
}

// The tally to add to, until the next call.
static inline struct tally *blame_sums(struct blame *blame, uint32_t period, uint32_t victim) {
    uint64_t found = map_get(&blame->by_place, pair_key(period, victim));
    if (!found) {
        vector_push(&blame->grievances, (struct grievance){period, victim});
        found = blame->grievances.count;
        map_set(&blame->by_place, pair_key(period, victim), found);
    }
    return &blame->grievances.items[found - 1].ns_by_suspect;
}

// Ends the adding, and orders the grievances by period, and then the longest-waiting victim first.
void blame_close(struct blame *blame);
// Replaces `rows` with those of one grievance, the worst culprit first.
void blame_list_rows(const struct blame *blame, const struct grievance *grievance,
                     neighbour_row_vector *rows);
