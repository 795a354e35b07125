#include "analyzer/symbols/local_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

// Files in /proc and /sys look ordinary, but some block and some are a device's memory.
static bool is_ordinary(const char *path, const struct stat *status) {
    struct statfs system;
    return S_ISREG(status->st_mode) && status->st_size && statfs(path, &system) == 0 &&
           system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC &&
           system.f_type != DEBUGFS_MAGIC;
}

int open_ordinary_file(const char *path, struct stat *status) {
    if (stat(path, status) != 0)
        return -1;
    if (is_ordinary(path, status)) {
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode)))
            return fd;
        close(fd);
    }
    errno = ENOEXEC;
    return -1;
}

struct span map_file(int fd, const struct stat *status) {
    void *bytes = mmap(nullptr, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    return bytes == MAP_FAILED ? (struct span){} : (struct span){bytes, (size_t)status->st_size};
}

void unmap_file(struct span *contents) {
    if (contents->size)
        munmap((void *)contents->bytes, contents->size);
    *contents = (struct span){};
}
