// All costly work on the entries of a report, as one resort: call graphs, IPC and mispredictions.
#pragma once

#include "analyzer/annotate/predictions.h"
#include "analyzer/hist/graphs.h"
#include "analyzer/views/analysis.h"

struct entry_work {
    const struct settings *settings;
    struct hist *hist;
    struct graphs *graphs; // Each of these two is NULL if the report goes without.
    struct ipc *ipc;
    VECTOR(struct predictions) predictions; // By entry.
};

// Follows hist_collapse. Even after an error, the result must be deinitialized.
[[nodiscard]] struct error *entry_work_init(struct entry_work *work,
                                            const struct analysis *analysis, struct hist *hist);
void entry_work_deinit(struct entry_work *work);

[[nodiscard]] struct error *entry_work_resort(struct entry_work *work, struct notes *notes);
