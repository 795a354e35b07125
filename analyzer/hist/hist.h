// Collapses weighted stacks into hist entries, one for each combination of sort key values, and
// then resorts them for output.
//
// All workers add at once. Memory follows the answer: entries always, and each distinct path of
// functions only where `keeps_paths` asks for it.
#pragma once

#include "analyzer/hist/flaw_counter.h"
#include "analyzer/hist/frame_filter.h"
#include "analyzer/hist/sort_keys.h"
#include "analyzer/hist/threshold.h"
#include "analyzer/replay/task_filter.h"

enum weighed {
    WEIGH_SAMPLES,
    WEIGH_OFF_CPU,
    WEIGH_WALL,
};

struct hist_options {
    // Of what is added:
    enum weighed weighed;
    bool folds_never_ran;
    const struct observer *rider; // Shares the pass that weighs time. May be NULL.
    // Of the adding:
    struct sort_keys keys;
    const struct task_filter *tasks;
    const struct frame_filter *frames;
    unsigned extra_needs;
    uint64_t max_depth; // Keeps only the innermost frames; 0 keeps all.
    bool counts_idle;
    bool children;
    bool keeps_paths;
    bool keeps_leaves;    // Each entry has paths of one frame, and no caller is looked up.
    bool paths_from_root; // Caller order.
    // Of the resort:
    bool relative; // Shares are of what passed the filters.
    struct threshold limit;
    size_t most_entries; // In each table; 0 for no limit.
};

// The frames of a stack, or of a part of one, in either direction.
struct chain {
    const frame_id *first;
    uint32_t length;
    int16_t step;
    bool is_self; // The stack's innermost frame belongs to the entry.
    struct amount amount;
};

typedef VECTOR(struct chain) chain_vector;

static inline frame_id chain_frame(const struct chain *chain, size_t index) {
    return chain->first[(ptrdiff_t)index * chain->step];
}

enum entry_place {
    ENTRY_IN_USER = 1 << 0,
    ENTRY_IN_KERNEL = 1 << 1,
};

struct hist_entry {
    const uint64_t *values; // One for each sort key.
    struct amount self;
    uint64_t children;
    uint32_t places;
    uint32_t id;
    void *details; // Whatever the resort's callback made of it, and the callback's to free.
};

// The entries of one event.
struct hist_table {
    name_id event;
    struct amount all;  // Before the filters, and without the idle task unless it counts.
    struct amount kept; // After the filters.
    struct amount idle; // Left out as the idle task's.
    uint64_t whole;     // What shares are of.
    VECTOR(struct hist_entry) entries; // Those at or above the limit, heaviest first.
};

struct hist {
    struct hist_options options;
    const struct catalog *catalog;
    const struct workers *workers;
    // After the resort:
    VECTOR(struct hist_table) tables;
    struct hist_flaws flaws;

    struct hist_counts *counts;
};

struct hist *hist_create(const struct hist_options *options, const struct catalog *catalog,
                         const struct workers *workers);
void hist_destroy(struct hist *hist);

unsigned hist_options_needs(const struct hist_options *options);

static inline unsigned hist_needs(const struct hist *hist) {
    return hist_options_needs(&hist->options);
}

// Gives the event a table, even if it gets no weight. Tables keep this order. Call it before the
// event's stacks are added, while no worker runs.
void hist_add_event(struct hist *hist, name_id event);
struct stack_sink hist_sink(struct hist *hist);

// Ends the adding: fills in the tables and the flaws. Only the entries to be shown are kept.
void hist_collapse(struct hist *hist);

// After that, every entry's id is below this.
uint32_t hist_entry_id_limit(const struct hist *hist);

// Where all costly work on an entry belongs. It runs on any worker.
typedef struct error *resort_callback(struct hist_entry *entry, const struct hist_table *table,
                                      void *argument, unsigned worker);

// Orders each table's entries for output, then calls `callback`, unless it is NULL, once for each,
// under the progress bar.
[[nodiscard]] struct error *hist_resort(struct hist *hist, const char *phase,
                                        resort_callback *callback, void *argument);

// What orders an entry, and what its call graph is a share of.
static inline uint64_t hist_entry_weight(const struct hist *hist, const struct hist_entry *entry) {
    return hist->options.children ? entry->children : entry->self.weight;
}

// Replaces `chains` with the paths of an entry, in no order. Its own stacks come whole; with
// `children`, a stack that only passes through the entry comes from that frame on.
void hist_entry_chains(const struct hist *hist, const struct hist_entry *entry,
                       chain_vector *chains);
