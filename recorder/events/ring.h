// One of the kernel's ring buffers.
#pragma once

#include "recorder/events/abilities.h"
#include "src/buffer.h"

struct ring {
    int fd; // Of an idle event on our own thread, so no task's exit ever hangs it up.
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; // A power of two.
};

// poll() on `fd` wakes after each `watermark` bytes. Over the limit on locked memory, the error's
// code is EPERM.
[[nodiscard]] struct error *ring_init(struct ring *ring, const struct abilities *abilities,
                                      uint32_t cpu, size_t size, uint32_t watermark);
void ring_deinit(struct ring *ring);

size_t ring_unread_size(const struct ring *ring);
// The oldest records, where they lie. The last may be cut short by the end of the ring. When that
// one is the oldest, it comes alone and whole, in `wrapped`.
struct span ring_peek(const struct ring *ring, struct buffer *wrapped);
// Gives the oldest bytes back to the kernel.
void ring_release(struct ring *ring, size_t size);
