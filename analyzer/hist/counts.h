// The inside of a hist: what hist.c adds up and collapse.c gathers.
#pragma once

#include <stdatomic.h>

#include "analyzer/hist/hist.h"

// A key of `entries`: the event, then the value of each sort key.
#define ENTRY_KEY_WORDS (1 + MAX_SORT_KEYS)

struct tally {
    struct amount self;
    uint64_t children;
    uint64_t last_stack; // So that a recursive stack counts once.
    uint32_t places;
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
    VECTOR(struct tally) tallies;       // By entry.
    VECTOR(struct path_link) links;
    struct hist_flaws flaws;
    uint64_t stacks;

    // A group is the part of an entry's key that comes from the context.
    struct stack_context last_context;
    bool last_passes;
    uint32_t last_table;
    uint32_t last_group;
    struct map entry_by_group_and_frame; // The entry, plus one.
    u32_vector path_key;
    char keeps_cache_lines_apart[64];
};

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
