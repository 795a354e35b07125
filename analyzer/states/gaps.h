// The times in which some CPU lost records. A thread that seems to wait through one may have run.
// The kernel reports a loss only at its end, so they are found before the ordered pass.
#pragma once

#include "formats/trace.h"

// Sorted and apart from each other.
typedef VECTOR(struct time_span) gap_vector;

// Reads the trace only if it may have lost something.
void gaps_find(gap_vector *gaps, struct trace *trace, const struct workers *workers);
void gaps_add(gap_vector *gaps, struct time_span gap);
// From the first to the last lost moment inside `span`; empty if there is none.
struct time_span gaps_within(const gap_vector *gaps, struct time_span span);
