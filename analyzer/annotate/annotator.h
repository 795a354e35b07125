// Annotates the entries of a hist that keeps leaves with their addresses: a resort callback.
#pragma once

#include "analyzer/annotate/listing.h"
#include "analyzer/annotate/side_hist.h"
#include "analyzer/annotate/source_text.h"

// What the callback leaves in an entry's details: a listing for each function, heaviest first.
struct annotation {
    VECTOR(struct listing) listings;
};

struct annotator_options {
    const struct hist_table *table; // The only one that is annotated.
    struct source_folders folders;
    bool folds;
};

struct annotator;

// Follows hist_collapse, and reads the trace again if it may have blocks. The annotations live as
// long as the result, which must be destroyed even after an error.
[[nodiscard]] struct error *annotator_create(const struct hist *hist, struct replay *replay,
                                             const struct annotator_options *options,
                                             struct annotator **annotator);
void annotator_destroy(struct annotator *annotator);

// Its argument is the `struct annotator`.
resort_callback annotate_entry;
