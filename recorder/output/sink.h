// Takes chunks from any thread, which compresses them itself, and writes them in order on a thread
// of its own. The queue between the two is bounded: behind a slow disk the callers wait, the rings
// fill, and the kernel counts what it drops. After a failure, all that is put is discarded.
#pragma once

#include "formats/cgz.h"
#include "formats/events.h"

struct sink;

// The main thread is woken when the trace reaches `size_limit`, or cannot be written.
struct sink *sink_create(int fd, uint64_t size_limit);
void sink_destroy(struct sink *sink);

// Nothing is written before this, which puts the events ahead of whatever is queued.
[[nodiscard]] struct error *sink_begin(struct sink *sink, const struct event_table *events);
void sink_put(struct sink *sink, struct cgz_header header, struct span payload);
// A chunk of several frames, as for cgz_pack.
void sink_put_parts(struct sink *sink, struct cgz_header header, const struct span *parts,
                    size_t count);
// A number for the parts of a new blob.
uint32_t sink_new_blob(struct sink *sink);
void sink_put_blob(struct sink *sink, uint32_t blob, struct span contents);
// Ends the trace, and waits until all is written. Returns the first failure, if there was one.
[[nodiscard]] struct error *sink_end(struct sink *sink, uint64_t time);

bool sink_is_full(const struct sink *sink);
bool sink_has_failed(const struct sink *sink);
// A thread is waiting for the output, and is not stuck itself.
bool sink_is_backed_up(const struct sink *sink);
// With what is queued.
uint64_t sink_size(const struct sink *sink);
