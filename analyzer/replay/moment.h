// The times that people type: seconds from the start of a trace, epoch seconds, ISO 8601, or a time
// of day.
#pragma once

#include "src/error.h"

struct moment {
    enum {
        MOMENT_OPEN, // Not given: the start or the end of the trace.
        MOMENT_FROM_START,
        MOMENT_WALL_CLOCK,
        MOMENT_OF_DAY, // Counts from local midnight.
    } kind;
    uint64_t ns;
};

struct time_filter {
    struct moment from;
    struct moment to;
    bool is_lone; // One time was typed, and not two.
};

// "A,B", where either may be left out. A lone time stands for as long as its last digit does.
[[nodiscard]] struct error *time_filter_parse(const char *text, struct time_filter *filter);

static inline bool time_filter_is_set(const struct time_filter *filter) {
    return filter->from.kind != MOMENT_OPEN || filter->to.kind != MOMENT_OPEN;
}

// The wall clock nearest to `epoch_ns` that shows this time of day.
uint64_t nearest_time_of_day(uint64_t ns_of_day, uint64_t epoch_ns);

#define WALL_CLOCK_TEXT_SIZE 64
// In local time, as ISO 8601 with microseconds and the zone.
void format_wall_clock(uint64_t epoch_ns, char text[WALL_CLOCK_TEXT_SIZE]);
