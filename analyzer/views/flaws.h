// A poor result says so: one note, with the remedy, for each flaw that touches over 1% of it.
#pragma once

#include "analyzer/hist/hist.h"
#include "analyzer/views/analysis.h"

// After hist_collapse.
void note_flaws(const struct hist *hist, struct analysis *analysis);
