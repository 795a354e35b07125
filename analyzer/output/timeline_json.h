// Chrome's trace event format, as Perfetto reads it: a track for each CPU and each thread.
#pragma once

#include "analyzer/output/output.h"
#include "analyzer/states/states.h"

struct timeline_writer {
    struct output *output;
    const struct catalog *catalog;
    uint64_t start; // Times are written from here.
    VECTOR(struct known_track) tracks;
    struct map track_numbers; // From a pid and a tid to one more than its place in `tracks`.
    struct map named_processes;
    VECTOR(struct span) quoted; // By name, as a JSON string.
    struct arena storage;
    name_id state_names[STATE_COUNT];
    uint64_t arrows;
    bool has_states;
};

// A track of a thread, or what a sample shows on it.
struct track {
    uint32_t pid;
    uint32_t tid;
    name_id comm;
};

void timeline_begin(struct timeline_writer *writer, struct output *output,
                    const struct catalog *catalog, uint64_t start);
void timeline_end(struct timeline_writer *writer);

bool timeline_has_track(const struct timeline_writer *writer, const struct actor *actor);

// The slice is not empty.
void timeline_write_slice(struct timeline_writer *writer, const struct slice *slice);
void timeline_write_interval(struct timeline_writer *writer, const struct interval *interval);
// A mark on the woken thread's track and, `with_arrow`, an arrow to it from the waker's.
void timeline_write_wakeup(struct timeline_writer *writer, const struct wait *wait,
                           bool with_arrow);
void timeline_write_sample(struct timeline_writer *writer, struct track track, uint64_t time,
                           name_id event, name_id function);
