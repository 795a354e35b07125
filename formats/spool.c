#include "formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "src/memory.h"

#define STEP (256 * KIB)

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
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(fd, bytes.bytes + done, bytes.size - done, (off_t)(offset + done)));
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
        // Writes that end on a multiple of the step let the page cache use large pages.
        ssize_t got = TEMP_FAILURE_RETRY(read(input, bytes, STEP - *size % STEP));
        if (got <= 0)
            return got ? error_from_errno("cannot read it") : NULL;
        RETURN_IF_ERROR(spool_write(fd, (struct span){bytes, (size_t)got}, *size));
        *size += (uint64_t)got;
    }
}
