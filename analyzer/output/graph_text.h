// Draws one entry's call graph the way perf does.
#pragma once

#include "analyzer/hist/graphs.h"
#include "analyzer/output/output.h"

// A lone top frame with the label `repeated` is left out: the entry's own row has just named it.
void write_graph(struct output *output, const struct tree_rules *rules,
                 const struct entry_graph *graph, name_id repeated);

// Appends the labels of a chain, joined by ';'.
void append_joined_chain(struct buffer *out, const struct tree_rules *rules,
                         const struct chain *chain);
