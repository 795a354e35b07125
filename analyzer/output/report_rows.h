// Hist entries as rows of text, CSV or JSON.
#pragma once

#include "analyzer/annotate/ipc.h"
#include "analyzer/hist/graphs.h"
#include "analyzer/hist/hierarchy.h"
#include "analyzer/output/table.h"

struct report_layout {
    const struct hist *hist;
    const struct graphs *graphs; // NULL without call graphs.
    bool shows_samples;          // In text; the other formats always do.
    bool shows_weight;
    bool weight_is_time;
    const struct ipc *ipc;   // NULL without its columns.
    bool shows_mispredicted; // The entries are branches, and their details are predictions.
};

// One table, with each entry's graph under it.
void write_report_text(struct output *output, const struct report_layout *layout,
                       const struct hist_table *table);
void write_report_hierarchy(struct output *output, const struct report_layout *layout,
                            const struct hist_table *table, const hierarchy_row_vector *rows);
// All tables in one. With graphs, an entry has a row for each of its paths.
void write_report_data(struct output *output, enum format format,
                       const struct report_layout *layout);

void add_sort_key_columns(struct table *table, const struct sort_keys *keys);
void add_sort_key_cells(struct table *table, const struct hist *hist, const uint64_t *values);
