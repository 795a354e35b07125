// The rings of all CPUs, and the threads that keep them empty. Each CPU has one ring for sideband,
// which wakes us at once, and one for all else if it is recorded, or its wakeups are.
#pragma once

#include "recorder/events/stream.h"

struct drain_options {
    uint64_t ring_size; // 0 for the default, as is the next.
    uint64_t threads;
    size_t usual_record_size;
};

struct drain {
    struct stream_context context;
    size_t cpu_count;       // Online.
    struct stream *streams; // Two for each, in their order: the sideband, then the records.
    size_t ring_size;
    size_t wanted_ring_size;
    size_t thread_count;
    VECTOR(struct drain_thread) threads;
    int stop_fd;
};

[[nodiscard]] struct error *drain_init(struct drain *drain, struct stream_context context,
                                       const struct abilities *abilities,
                                       struct drain_options options);
void drain_deinit(struct drain *drain);

// `place` is the CPU's among those online. NULL for the records of one that gives none.
struct stream *drain_stream(const struct drain *drain, size_t place, bool sideband);
// Before the start: maps the tid of each new FORK record to its parent's.
void drain_find_births(struct drain *drain, struct map *births);

[[nodiscard]] struct error *drain_start(struct drain *drain);
void drain_stop(struct drain *drain);
// Passes on all that the rings hold now, sideband first, and says up to when that is complete.
void drain_flush(struct drain *drain, struct journal *journal);
// Only once it has stopped.
struct record_counts drain_counts(const struct drain *drain);
