#pragma once

#include <time.h>

#include "src/base.h"

static inline uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec timespec_from_ns(uint64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

// The time on the clock of a recording.
static inline uint64_t now_ns() {
    return clock_ns(CLOCK_MONOTONIC);
}
