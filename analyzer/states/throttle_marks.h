// Since Linux 6.18 a quota stops each task on its way back to user mode, by task work. The stack
// of that switch-out tells it from any other preemption.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "formats/sample.h"

// Whether the recorded kernel throttles in this way.
bool kernel_marks_throttling(const struct trace *trace);

// One thread's memory of the addresses it has named. All zeroes is ready for use.
struct mark_finder {
    struct map kinds;
};

void mark_finder_deinit(struct mark_finder *finder);
bool chain_shows_throttling(struct mark_finder *finder, const struct binaries *binaries,
                            struct words chain);
