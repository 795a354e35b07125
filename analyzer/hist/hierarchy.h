// A table's entries as nested rows: one level for each sort key.
#pragma once

#include "analyzer/hist/hist.h"

struct hierarchy_row {
    size_t level; // The index of the key whose value it shows.
    struct amount amount;
    const struct hist_entry *entry; // One of those below it; at the last level, the only one.
};

typedef VECTOR(struct hierarchy_row) hierarchy_row_vector;

// Appends the rows at or above `limit`, each followed by those below it, heaviest first.
void list_hierarchy(const struct hist *hist, const struct hist_table *table, struct threshold limit,
                    hierarchy_row_vector *rows);
