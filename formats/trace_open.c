// Tells the formats apart by content, and hands the input to its reader.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/cgz.h"
#include "formats/readers.h"
#include "src/file.h"

struct input {
    int fd;
    struct stat status;
    const char *folder; // Set if the path names a directory.
};

static struct error *adopt(struct trace *trace, int fd, struct input *input) {
    if (fd < 0)
        return error_from_errno("cannot open it");
    vector_push(&trace->descriptors, fd);
    input->fd = fd;
    return fstat(fd, &input->status) ? error_from_errno("cannot read it") : nullptr;
}

static struct error *open_input(struct trace *trace, const char *path, struct input *input) {
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    RETURN_IF_ERROR(adopt(trace, fd, input));
    if (isatty(fd))
        return error_create("it is a terminal, not a trace");
    if (!S_ISDIR(input->status.st_mode))
        return nullptr;
    input->folder = trace->path;
    fd = openat(fd, "data", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return error_create("it is a directory, and not one that `perf record` wrote");
    return adopt(trace, fd, input);
}

// Reads no further than it must, and waits for a pipe.
static struct error *read_start(int fd, uint8_t *start, size_t room, uint64_t *size) {
    for (ssize_t got = 1; got && *size < room; *size += (uint64_t)got)
        if ((got = TEMP_FAILURE_RETRY(read(fd, start + *size, room - *size))) < 0)
            return error_from_errno("cannot read it");
    return *size ? nullptr : error_create("the file is empty");
}

static struct error *append_to_spool(void *spool, struct span bytes) {
    return spool_append(spool, bytes);
}

static struct error *read_cgz_pipe(struct trace *trace, struct pipe_input input,
                                   const struct workers *workers) {
    CLEANUP(spool_deinit) struct spool spool;
    RETURN_IF_ERROR(spool_init(&spool, trace));
    RETURN_IF_ERROR(read_pipe(input, append_to_spool, &spool, &trace->file_size));
    RETURN_IF_ERROR(spool_flush(&spool));
    return cgz_read(trace, spool.fd, workers);
}

static struct error *read_trace(struct trace *trace, const char *path,
                                const struct workers *workers) {
    struct input input = {};
    RETURN_IF_ERROR(open_input(trace, path, &input));
    bool in_place = S_ISREG(input.status.st_mode) && lseek(input.fd, 0, SEEK_CUR) == 0;
    uint8_t start[sizeof cgz_signature] = {};
    RETURN_IF_ERROR(read_start(input.fd, start, sizeof start, &trace->file_size));
    bool is_cgz = memcmp(start, cgz_signature, sizeof start) == 0;
    if (!is_cgz && !perf_data_has_magic(start))
        return error_create("it is neither a .cgz trace nor a perf.data");
    if (in_place) {
        trace->file_size = (uint64_t)input.status.st_size;
        return is_cgz ? cgz_read(trace, input.fd, workers)
                      : perf_data_read(trace, input.fd, input.folder, workers);
    }
    progress_begin(workers->progress, "Reading", 0);
    struct pipe_input pipe = {input.fd, {start, trace->file_size}};
    return is_cgz ? read_cgz_pipe(trace, pipe, workers) : perf_data_read_pipe(trace, pipe, workers);
}

struct error *trace_open(const char *path, enum sample_detail detail, const struct workers *workers,
                         struct trace **trace) {
    struct trace *opened = allocate_zeroed(1, sizeof *opened);
    opened->path =
        arena_format(&opened->storage, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    opened->damage = arena_allocate(&opened->storage, sizeof *opened->damage);
    opened->notes = arena_allocate(&opened->storage, sizeof *opened->notes);
    opened->blob_bytes_read = arena_allocate(&opened->storage, sizeof *opened->blob_bytes_read);
    opened->running_kallsyms = arena_allocate(&opened->storage, sizeof *opened->running_kallsyms);
    opened->complete_until = UINT64_MAX;
    opened->detail = detail;
    struct error *error = read_trace(opened, path, workers);
    error = error_within(error ? error : check_cgroups(opened), "%s", opened->path);
    if (error)
        trace_destroy(opened);
    *trace = error ? nullptr : opened;
    return error;
}
