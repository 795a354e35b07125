// Tells the formats apart by content, and hands the input to its reader.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/cgz.h"
#include "formats/readers.h"
#include "src/file.h"

static struct error *read_trace(struct trace *trace, const struct workers *workers) {
    int fd = open(trace->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot open it");
    vector_push(&trace->descriptors, fd);
    struct stat status;
    if (fstat(fd, &status))
        return error_from_errno("cannot read it");
    trace->file_size = (uint64_t)status.st_size;
    if (!trace->file_size)
        return error_create("the file is empty");
    uint8_t start[sizeof cgz_signature] = {0};
    if (!read_fully_at(fd, start, min_u64(sizeof start, trace->file_size), 0))
        return error_from_errno("cannot read it");
    if (!memcmp(start, cgz_signature, sizeof start))
        return cgz_read(trace, fd, workers);
    if (perf_data_has_magic(start))
        return perf_data_read(trace, fd, workers);
    return error_create("it is neither a .cgz trace nor a perf.data");
}

struct error *trace_open(const char *path, const struct workers *workers, struct trace **trace) {
    struct trace *opened = allocate_zeroed(1, sizeof *opened);
    opened->path = arena_format(&opened->storage, "%s", path);
    opened->damage = arena_allocate(&opened->storage, sizeof *opened->damage);
    opened->notes = arena_allocate(&opened->storage, sizeof *opened->notes);
    opened->complete_until = UINT64_MAX;
    struct error *error = error_within(read_trace(opened, workers), "%s", path);
    if (error)
        trace_destroy(opened);
    *trace = error ? NULL : opened;
    return error;
}
