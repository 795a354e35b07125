#include "formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "src/memory.h"

#define STEP (256 * KIB)
// The page cache allocates in the size of a write. Small pages are slow to manage, but large ones
// come from memory that a virtual machine has handed back to its host, and are far slower to get.
#define WRITE_SIZE (64 * KIB)

static const char *folder(void) {
    const char *name = getenv("TMPDIR");
    return name && *name ? name : "/tmp";
}

static struct error *spool_error(void) {
    return error_from_errno("cannot keep a temporary copy in %s (TMPDIR picks the folder)",
                            folder());
}

struct error *spool_create(int *fd) {
    AUTO_FREE char *path = string_format("%s/cgtrace.XXXXXX", folder());
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return spool_error();
    unlink(path);
    return NULL;
}

struct error *spool_write(int fd, struct span bytes, uint64_t offset) {
    // Spares ext4 a reservation for each block. Nothing is lost if this is refused.
    fallocate(fd, 0, (off_t)offset, (off_t)bytes.size);
    for (size_t done = 0; done < bytes.size;) {
        size_t size = min_u64(bytes.size - done, WRITE_SIZE);
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(fd, bytes.bytes + done, size, (off_t)(offset + done)));
        if (written < 0)
            return spool_error();
        done += (size_t)written;
    }
    return NULL;
}

struct error *spool_fill(int fd, int input, uint64_t *size) {
    // A larger pipe lets its writer work while we do. Nothing is lost if this is refused.
    fcntl(input, F_SETPIPE_SZ, (int)MIB);
    AUTO_FREE uint8_t *bytes = reallocate(NULL, STEP, 1);
    for (;;) {
        // Ends on a multiple of the step, since unaligned writes get small pages.
        ssize_t got = TEMP_FAILURE_RETRY(read(input, bytes, STEP - *size % STEP));
        if (got <= 0)
            return got ? error_from_errno("cannot read it") : NULL;
        RETURN_IF_ERROR(spool_write(fd, (struct span){bytes, (size_t)got}, *size));
        *size += (uint64_t)got;
    }
}
