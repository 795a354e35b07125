#include "recorder/events/ring.h"

#include <sys/mman.h>
#include <unistd.h>

struct error *ring_init(struct ring *ring, const struct abilities *abilities, uint32_t cpu,
                        size_t size, uint32_t watermark) {
    *ring = (struct ring){};
    struct perf_event_attr attr = blank_attr(abilities);
    attr.watermark = 1;
    attr.wakeup_watermark = watermark;
    int fd = open_event(&attr, 0, cpu, -1, 0);
    if (fd < 0)
        return explain_refusal(abilities, "a ring", &attr);
    size_t page = (size_t)getpagesize();
    // Without PROT_WRITE the kernel would overwrite what we have not read, and not say so.
    uint8_t *mapped = mmap(nullptr, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED) {
        struct error *error = error_from_errno("cannot map a ring of %zu KiB", size / KIB);
        close(fd);
        return error;
    }
    *ring = (struct ring){fd, (struct perf_event_mmap_page *)mapped, mapped + page, size};
    return nullptr;
}

void ring_deinit(struct ring *ring) {
    if (!ring->control)
        return;
    munmap(ring->control, (size_t)getpagesize() + ring->size);
    close(ring->fd);
    ring->control = nullptr;
}

size_t ring_unread_size(const struct ring *ring) {
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - ring->control->data_tail;
}

struct span ring_peek(const struct ring *ring, struct buffer *wrapped) {
    size_t unread = ring_unread_size(ring);
    size_t start = ring->control->data_tail & (ring->size - 1);
    struct span oldest = {ring->data + start, min_u64(unread, ring->size - start)};
    if (oldest.size == unread)
        return oldest;
    // Records are multiples of 8 bytes, so a header is never cut.
    size_t size = ((const struct perf_event_header *)oldest.bytes)->size;
    if (size <= oldest.size)
        return oldest;
    wrapped->size = 0;
    buffer_append(wrapped, oldest.bytes, oldest.size);
    buffer_append(wrapped, ring->data, size - oldest.size);
    return buffer_span(wrapped);
}

void ring_release(struct ring *ring, size_t size) {
    __atomic_store_n(&ring->control->data_tail, ring->control->data_tail + size, __ATOMIC_SEQ_CST);
}
