// Folded lines with two weights, which flamegraph.pl draws as a differential graph.
#pragma once

#include "analyzer/hist/folded.h"

// Gives `folded` the lines of both, each with its weight in `before`, times `scale`, as its
// baseline. Both were folded once all their stacks were in the catalog, and `before` outlives it.
void folded_add_baseline(struct folded *folded, const struct folded *before, long double scale);
