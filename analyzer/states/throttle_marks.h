// Since Linux 6.18 a quota stops each task on its way back to user mode, by task work. The stack
// of that switch-out tells it from any other preemption.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "formats/sample.h"

// Whether the recorded kernel throttles in this way.
bool kernel_marks_throttling(const struct trace *trace);

#define KNOWN_FRAMES 4096

enum mark_kind {
    OTHER_FRAME,
    RESCHEDULE_FRAME,
    TASK_WORK_FRAME,
    THROTTLE_FRAME,
};

struct known_frame {
    uint64_t address;
    enum mark_kind kind;
};

// One thread's memory of the frames that it met last. All zeroes is empty.
struct mark_finder {
    struct known_frame frames[KNOWN_FRAMES];
};

bool chain_shows_throttling(struct mark_finder *finder, const struct binaries *binaries,
                            struct words chain);
