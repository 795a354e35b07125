#include "recorder/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/memory.h"

#define READER_WAIT_STEPS 200
#define READER_WAIT_STEP_US 10000

// The id in one of sudo's variables, or -1.
static uid_t sudo_id(const char *variable) {
    const char *text = geteuid() == 0 ? secure_getenv(variable) : nullptr;
    return text && *text ? (uid_t)strtoul(text, nullptr, 10) : (uid_t)-1;
}

static bool is_trusted(const struct stat *status) {
    return status->st_uid == 0 || status->st_uid == geteuid() ||
           status->st_uid == sudo_id("SUDO_UID");
}

static struct error *create_draft(struct destination *destination) {
    const char *path = destination->path;
    AUTO_FREE char *draft = string_format("%.*s.cgrec-XXXXXX", (int)(basename(path) - path), path);
    destination->fd = mkostemp(draft, O_CLOEXEC);
    if (destination->fd < 0)
        return error_from_errno("cannot create %s", path);
    destination->draft_path = string_copy(draft);
    // Where the file system has no owners, it simply stays root's.
    (void)!fchown(destination->fd, sudo_id("SUDO_UID"), sudo_id("SUDO_GID"));
    return nullptr;
}

// Opening a FIFO that nobody reads would wait for ever.
static int open_once_read(const char *path) {
    for (int step = 0;; step++) {
        int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
        if (fd >= 0 || errno != ENXIO || step == READER_WAIT_STEPS)
            return fd;
        usleep(READER_WAIT_STEP_US);
    }
}

static bool is_stream(const struct stat *status) {
    return S_ISFIFO(status->st_mode) || S_ISCHR(status->st_mode);
}

// `named` is the path itself, which may be a link such as /dev/fd/63.
static struct error *open_stream(struct destination *destination, const struct stat *named) {
    const char *path = destination->path;
    struct stat status;
    if (stat(path, &status) != 0 || !is_stream(&status))
        return error_create(S_ISLNK(named->st_mode)
                                ? "%s is a symbolic link; name the file itself, or use -o -"
                                : "%s is neither a file nor a pipe",
                            path);
    if (!is_trusted(named))
        return error_create("%s belongs to another user, who would get the trace", path);
    destination->fd = open_once_read(path);
    if (destination->fd < 0)
        return errno == ENXIO ? error_create("nothing reads %s; start its reader first", path)
                              : error_from_errno("cannot open %s", path);
    if (fstat(destination->fd, &status) != 0 || !is_stream(&status) || !is_trusted(&status))
        return error_create("%s leads to something of another user's", path);
    fcntl(destination->fd, F_SETFL, 0);
    return nullptr;
}

struct error *destination_init(struct destination *destination, const char *path) {
    *destination = (struct destination){.path = path, .fd = -1};
    struct stat named;
    if (strcmp(path, "-") == 0) {
        destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
        if (destination->fd < 0)
            return error_from_errno("cannot write to standard output");
    } else if (lstat(path, &named) != 0) {
        return errno == ENOENT && *basename(path) ? create_draft(destination)
                                                  : error_from_errno("cannot create '%s'", path);
    } else if (S_ISREG(named.st_mode)) {
        return create_draft(destination);
    } else {
        RETURN_IF_ERROR(open_stream(destination, &named));
    }
    return isatty(destination->fd) ? error_create("a trace is binary, and not for a terminal; "
                                                  "name a file with -o")
                                   : nullptr;
}

void destination_deinit(struct destination *destination) {
    if (destination->draft_path)
        unlink(destination->draft_path);
    free(destination->draft_path);
    if (destination->fd >= 0)
        close(destination->fd);
}

struct error *destination_publish(struct destination *destination) {
    if (!destination->draft_path)
        return nullptr;
    AUTO_FREE char *draft = destination->draft_path;
    destination->draft_path = nullptr;
    const char *path = destination->path;
    AUTO_FREE char *old = string_format("%s.old", path);
    struct stat status;
    // An empty file, as mktemp makes, must not push out a real trace.
    if (lstat(path, &status) == 0 && status.st_size && rename(path, old) != 0)
        return error_from_errno("the trace is in %s, since %s cannot be kept as %s", draft, path,
                                old);
    return rename(draft, path) == 0
               ? nullptr
               : error_from_errno("the trace is in %s, since it cannot be named %s", draft, path);
}

bool is_standard_output(const char *path) {
    struct stat named, ours;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &ours) == 0 &&
            S_ISFIFO(named.st_mode) && named.st_dev == ours.st_dev && named.st_ino == ours.st_ino);
}
