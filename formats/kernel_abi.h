// The perf_event interface, with the parts that are newer than the oldest headers we build with.
#pragma once

#include <linux/perf_event.h>

enum {
    SOFTWARE_CGROUP_SWITCHES = 11,
    READ_FORMAT_LOST = 1 << 4,
    BRANCH_SAMPLE_COUNTERS = 1 << 19,
    RECORD_CALLCHAIN_DEFERRED = 22,
    FIRST_USER_RECORD_TYPE = 64, // From here on records are made by a tool, and have no trailer.
};

// In a call chain: the next word is a cookie that a later record with the user frames repeats.
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
