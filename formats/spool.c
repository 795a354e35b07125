#include "formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "formats/cursor.h"

#define STEP (256 * KIB)
// The page cache allocates in the size of a write. Small pages are slow to manage, but large ones
// come from memory that a virtual machine has handed back to its host, and are far slower to get.
#define WRITE_SIZE (64 * KIB)

static const char *folder() {
    const char *name = getenv("TMPDIR");
    return name && *name ? name : "/tmp";
}

static struct error *spool_error() {
    return error_from_errno("cannot keep a temporary copy in %s (TMPDIR picks the folder)",
                            folder());
}

struct error *spool_init(struct spool *spool, struct trace *trace) {
    AUTO_FREE char *path = string_format("%s/cgtrace.XXXXXX", folder());
    *spool = (struct spool){mkostemp(path, O_CLOEXEC)};
    if (spool->fd < 0)
        return spool_error();
    unlink(path);
    vector_push(&trace->descriptors, spool->fd);
    return nullptr;
}

void spool_deinit(struct spool *spool) {
    buffer_deinit(&spool->waiting);
}

static struct error *write_at(int fd, struct span bytes, uint64_t offset) {
    // Spares ext4 a reservation for each block. Nothing is lost if this is refused.
    if (bytes.size)
        fallocate(fd, 0, (off_t)offset, (off_t)bytes.size);
    for (size_t done = 0; done < bytes.size;) {
        size_t size = min_u64(bytes.size - done, WRITE_SIZE);
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(fd, bytes.bytes + done, size, (off_t)(offset + done)));
        if (written < 0)
            return spool_error();
        done += (size_t)written;
    }
    return nullptr;
}

struct error *spool_flush(struct spool *spool) {
    struct span bytes = buffer_span(&spool->waiting);
    spool->waiting.size = 0;
    return write_at(spool->fd, bytes, spool->size - bytes.size);
}

void spool_discard(const struct spool *spool) {
    while (spool->fd >= 0 && ftruncate(spool->fd, 0) < 0 && errno == EINTR) {
    }
}

// Writes end on multiples of the step, since unaligned ones get small pages.
struct error *spool_append(struct spool *spool, struct span bytes) {
    struct cursor rest = cursor_over(bytes);
    while (rest.left) {
        uint64_t offset = spool->size;
        struct span part = cursor_take(&rest, min_u64(rest.left, STEP - offset % STEP));
        spool->size += part.size;
        if (part.size == STEP) {
            RETURN_IF_ERROR(write_at(spool->fd, part, offset));
            continue;
        }
        buffer_append(&spool->waiting, part.bytes, part.size);
        if (spool->size % STEP == 0)
            RETURN_IF_ERROR(spool_flush(spool));
    }
    return nullptr;
}

struct error *read_pipe(struct pipe_input input, pipe_taker *take, void *argument, uint64_t *size) {
    // A larger pipe lets its writer work while we do. Nothing is lost if this is refused.
    fcntl(input.fd, F_SETPIPE_SZ, (int)MIB);
    AUTO_FREE uint8_t *bytes = reallocate(nullptr, STEP, 1);
    *size = 0;
    for (struct span next = input.start; next.size;) {
        RETURN_IF_ERROR(take(argument, next));
        *size += next.size;
        ssize_t got = TEMP_FAILURE_RETRY(read(input.fd, bytes, STEP - *size % STEP));
        if (got < 0)
            return error_from_errno("cannot read it");
        next = (struct span){bytes, (size_t)got};
    }
    return nullptr;
}
