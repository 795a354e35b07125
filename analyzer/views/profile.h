// Weighs traces into a hist, for every view that shows where weight lies in code.
#pragma once

#include "analyzer/hist/hist.h"
#include "analyzer/views/analysis.h"

struct profile {
    struct hist *hist;       // Collapsed, and ready for its resort.
    uint64_t duration_ns;    // Of all its traces together.
    uint64_t start_epoch_ns; // Of the earliest that knows the wall clock, or 0.
    uint64_t lost_records;   // Known only where samples are weighed.
    struct map timed_events; // The names of those whose weight is nanoseconds.
    uint64_t never_ran;      // The threads that `folds_never_ran` folded.
};

// "off-cpu", "wall", or "" for samples, which have the names of their events.
const char *weighed_name(enum weighed weighed);
const char *default_sort_keys(const struct settings *settings);

// The hist options that the settings ask for, with `default_keys` where they name none. A caller
// may then change what is weighed.
struct hist_options profile_options(const struct settings *settings, const char *default_keys);

// The same for whole stacks from their roots. The sort keys that are not of frames lead each stack,
// and comm is always one of them.
struct hist_options stack_profile_options(const struct settings *settings);

// Which branches of whole stacks -g and --percent-limit leave out.
struct graph_options stack_pruning(const struct settings *settings);

// Weighs `count` of the analysis's traces, from `first` on, and notes what is poor about the
// result. Even after an error, the profile must be deinitialized.
[[nodiscard]] struct error *profile_init(struct profile *profile, struct analysis *analysis,
                                         const struct hist_options *options, size_t first,
                                         size_t count);
void profile_deinit(struct profile *profile);

// For a format with room for one event: the first that has weight, with a note if others have too.
// If none has, it is a table without entries.
const struct hist_table *profile_one_table(const struct profile *profile, struct notes *notes);

// How much of each sample a profile with these options reads.
enum sample_detail profile_detail(const struct settings *settings,
                                  const struct hist_options *options);
