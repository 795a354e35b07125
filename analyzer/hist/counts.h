// The inside of a hist: what hist.c adds up and collapse.c gathers.
#pragma once

#include <stdatomic.h>

#include "analyzer/hist/hist.h"

// A key of `entries`: the event, then the value of each sort key.
#define ENTRY_KEY_WORDS (1 + MAX_SORT_KEYS)

// The payload of an entry.
struct entry_sums {
    atomic_uint_fast64_t weight;
    atomic_uint_fast64_t samples;
    atomic_uint_fast64_t children;
    atomic_uint places;
};

// What one worker has for an entry, and has not yet added to its sums.
struct entry_tally {
    struct amount self;
    uint64_t children;
    uint32_t last_stack; // So that a recursive stack counts once.
    uint32_t entry;
};

// Says that a path belongs to an entry, from its frame at `position` on.
struct path_link {
    uint32_t entry;
    uint32_t path;
    uint32_t position;
};

// The payload of a path. Its key is the id of its group, then its frames.
struct path_amount {
    atomic_uint_fast64_t weight;
    atomic_uint_fast64_t samples;
};

struct event_totals {
    struct amount all;
    struct amount kept;
    struct amount idle;
};

// What one worker has added up.
struct worker_counts {
    struct frame_judge judge;
    VECTOR(struct event_totals) totals; // By table.
    VECTOR(struct path_link) links;
    struct flaw_counter flaws;

    // These are emptied when they grow large, so that many workers take no more memory than few.
    VECTOR(struct entry_tally) tallies;
    struct map tally_by_entry;           // Its index, plus one. Only with children.
    struct map tally_by_group_and_frame; // Its index, plus one.
    uint32_t stacks;

    // A group is the part of an entry's key that comes from the context.
    struct stack_context last_context;
    bool last_passes;
    uint32_t last_table;
    uint32_t last_group;
    u32_vector path_key;
    char keeps_cache_lines_apart[64];
};

// Adds its tallies to the sums of their entries, and forgets them.
void worker_counts_settle(struct worker_counts *counts, struct interner *entries);
void worker_counts_deinit(struct worker_counts *counts);

struct hist_counts {
    struct interner *groups;
    struct interner *entries;
    struct interner *paths;
    struct map table_by_event; // The index, plus one.
    struct worker_counts *workers;
    // After the collapse, the links of each entry lie together.
    uint64_t *links; // Path and position.
    size_t *first_link;
};
