#include "analyzer/symbols/jit_files.h"

#include <time.h>

#include "analyzer/symbols/jit_formats.h"
#include "analyzer/symbols/local_file.h"
#include "src/file.h"

static bool uses_monotonic_clock(const struct trace *trace) {
    if (strcmp(trace->format, "cgz") == 0)
        return true;
    const struct perf_event_attr *attr = &trace->events.list.items[0].attr;
    return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
}

static void load_from_trace(struct binary *binary, enum file_role role) {
    const struct binaries *binaries = binary->owner;
    CLEANUP(buffer_deinit) struct buffer unread = {};
    vector_for_each (part, file_facts_by_role(binaries->facts, role, binary->pid)) {
        const struct fact *fact = *part;
        if (fact->time && !time_span_holds(binary->life, fact->time))
            continue;
        size_t before = unread.size;
        if (!trace_read_blob(binaries->trace, fact->file.blob, &unread))
            unread.size = role == FILE_PERF_MAP ? 0 : before;
        // A line may be cut between two parts.
        if (role != FILE_PERF_MAP || unread.size <= before ||
            !memchr(unread.bytes + before, '\n', unread.size - before))
            continue;
        size_t used = perf_map_parse(buffer_span(&unread), fact->time, binary->jit);
        unread.size -= used;
        memmove(unread.bytes, unread.bytes + used, unread.size);
    }
    if (role == FILE_JITDUMP) {
        jitdump_parse(buffer_span(&unread), true, binary->jit);
        binary->stored_jitdump = unread;
        unread = (struct buffer){};
    }
}

// A pid means nothing on another machine or after a reboot. A map that is newer than the trace
// may be right, though: Java writes its own on demand.
static bool is_of_recorded_boot(const struct origin *origin, const struct stat *status) {
    return origin->is_this_host &&
           (origin->ended >= origin->booted) == (modification_time(status) >= origin->booted);
}

static struct span map_local_file(const struct binaries *binaries, const char *path) {
    struct stat status;
    if (binaries->options->symfs) {
        AUTO_FREE char *inside = string_format("%s%s", binaries->options->symfs, path);
        AUTO_CLOSE int fd = open_ordinary_file(inside, &status);
        if (fd >= 0)
            return map_file(fd, &status);
    }
    AUTO_CLOSE int fd = binaries->origin.is_this_host ? open_ordinary_file(path, &status) : -1;
    return fd >= 0 && is_of_recorded_boot(&binaries->origin, &status) ? map_file(fd, &status)
                                                                      : (struct span){};
}

static void load_from_disk(struct binary *binary) {
    if (binary->jitdump_path) {
        binary->mapped_jitdump = map_local_file(binary->owner, binary->jitdump_path);
        jitdump_parse(binary->mapped_jitdump, uses_monotonic_clock(binary->owner->trace),
                      binary->jit);
    }
    // The file is that of the last process to have the pid.
    if (!jit_code_count(binary->jit) && binary->life.to == UINT64_MAX) {
        CLEANUP(unmap_file) struct span map = map_local_file(binary->owner, binary->mapping.path);
        perf_map_parse(map, 0, binary->jit);
    }
}

void jit_files_load(struct binary *binary) {
    binary->jit = jit_code_create();
    load_from_trace(binary, FILE_JITDUMP);
    if (!jit_code_count(binary->jit))
        load_from_trace(binary, FILE_PERF_MAP);
    if (!jit_code_count(binary->jit))
        load_from_disk(binary);
    jit_code_finish(binary->jit);
    if (!jit_code_count(binary->jit))
        binary->missing_reason = string_copy(
            "it has no perf map or jitdump; run node with --perf-basic-prof, python with -X perf, "
            "or java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit");
}
