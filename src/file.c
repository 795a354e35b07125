#include "src/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

void close_descriptor_at(const int *fd) {
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

uint64_t descriptor_limit() {
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

uint64_t modification_time(const struct stat *status) {
    return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

bool write_fully(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool read_fully_at(int fd, void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)));
        if (got == 0)
            errno = ENODATA;
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool read_to_end(int fd, size_t limit, struct buffer *contents) {
    for (size_t total = 0;;) {
        size_t step = min_u64(MIB, max_u64(4 * KIB, total));
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_room(contents, step), step));
        if (got <= 0)
            return got == 0;
        contents->size += (size_t)got;
        total += (size_t)got;
        if (total > limit) {
            errno = EFBIG;
            return false;
        }
    }
}

bool read_file_at(int directory, const char *path, size_t limit, struct buffer *contents) {
    contents->size = 0;
    // Without O_NONBLOCK, a FIFO in the file's place would hang the open.
    AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd >= 0 && read_to_end(fd, limit, contents);
}
