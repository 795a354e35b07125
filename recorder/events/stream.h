// A ring, and the chunk that is being gathered from it. Any thread may collect.
#pragma once

#include "formats/cgz_split.h"
#include "recorder/capture/capture.h"
#include "recorder/events/ring.h"

#define REMEMBERED_TASKS 1024

// What all streams share.
struct stream_context {
    const struct event_table *events;
    const struct target *target;
    struct sink *sink;
    struct capture *capture;
    size_t chunk_size;
    struct map *births; // While attaching: gets the parent's tid under that of each FORK.
};

struct record_counts {
    uint64_t samples; // Of the profiled events.
    uint64_t switches;
    uint64_t lost;
    uint64_t discarded; // Samples that the kernel dropped though their ring had room.
};

struct stream {
    struct ring ring;
    pthread_mutex_t lock;
    struct cgz_header header;
    struct cgz_split chunk; // Unless it is of the split kind, only its `records` are used.
    struct buffer wrapped;
    struct record_counts counts;
    bool was_full;                           // When it last held anything.
    uint32_t recent_tasks[REMEMBERED_TASKS]; // Those that the capture has been shown.
};

struct cgz_header stream_header(uint32_t cpu, bool sideband);
void stream_deinit(struct stream *stream);
// Empties the ring, and passes on full chunks; with `flush`, the last one too. True if the ring
// held anything.
bool stream_collect(struct stream *stream, const struct stream_context *context, bool flush);
// Accounts for what no record has reported of the `total` that the events lost. If the ring ended
// full, that gets a made-up LOST record.
void stream_report_loss(struct stream *stream, uint64_t total, uint64_t time);
