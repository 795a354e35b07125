// The one way to see a trace in time order. Workers turn chunks into batches of small items, side
// by side; then one thread at a time takes the items in order. Only the batches whose times overlap
// are held, so memory does not grow with the trace.
//
//   chunk of CPU 0  [---------][----------]
//   chunk of CPU 1     [----------][-------------]
//                              ^ once the chunks that begin before here are decoded,
//                                every item before here is released
//
// Items of equal time come in the order of their chunks in the file, then as they were added.
#pragma once

#include "formats/trace.h"
#include "src/sort.h"

struct batch {
    VECTOR(struct keyed) order; // The time of each item, and its offset.
    struct buffer bytes;
};

// Room for an item, aligned to 8 bytes, until the next is added. A time of 0 means the chunk's
// first.
static inline void *batch_add(struct batch *batch, uint64_t time, size_t size) {
    size = (size + 7) & ~(size_t)7;
    vector_push(&batch->order, (struct keyed){time, batch->bytes.size});
    void *item = buffer_room(&batch->bytes, size);
    batch->bytes.size += size;
    return item;
}

struct ordered_item {
    uint64_t time;
    const void *bytes;
};

struct ordered_pass {
    const char *phase;
    // On any worker: reads `trace->chunks.items[chunk]` and adds its items.
    void (*decode)(void *argument, size_t chunk, unsigned worker, struct batch *batch);
    // One call at a time, with the next items in order. An error ends the pass.
    struct error *(*consume)(void *argument, const struct ordered_item *items, size_t count);
    void *argument;
};

[[nodiscard]] struct error *run_ordered_pass(struct trace *trace, const struct workers *workers,
                                             const struct ordered_pass *pass);
