// Synthetic traces written as folded stacks.
#pragma once

#include "tests/support/synthetic.h"

// Writes a trace with one cpu-clock sample for each line "comm;root;...;leaf WEIGHT". The Nth line
// is at N tenths of a second, on CPU N % 2; the Nth distinct comm is process 100 + N, from 0.
void write_stacks(const char *path, const char *folded);
// So many stacks of weight 3, each of six out of "function0" to "function299".
void write_random_stacks(const char *path, unsigned count);
