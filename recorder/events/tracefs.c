#include "recorder/events/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder/capture/proc.h"
#include "src/file.h"

void tracefs_deinit(struct tracefs *tracefs) {
    if (tracefs->tried)
        close_descriptor_at(&tracefs->fd);
    vector_for_each (fact, &tracefs->found) {
        free((char *)fact->tracepoint.system);
        free((char *)fact->tracepoint.format);
    }
    vector_deinit(&tracefs->found);
}

static int open_events_folder() {
    int fd = open("/sys/kernel/tracing/events", O_PATH | O_CLOEXEC);
    if (fd >= 0)
        return fd;
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 ||
        syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
        return -1;
    AUTO_CLOSE int root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    return openat(root, "events", O_PATH | O_CLOEXEC);
}

struct error *tracefs_find(struct tracefs *tracefs, const char *name, uint64_t *id) {
    if (!tracefs->tried)
        tracefs->fd = open_events_folder();
    tracefs->tried = true;
    int system_length = (int)strcspn(name, ":");
    AUTO_FREE char *path =
        string_format("%.*s/%s/format", system_length, name, name + system_length + 1);
    CLEANUP(buffer_deinit) struct buffer format = {};
    if (tracefs->fd < 0 || !read_file_at(tracefs->fd, path, MIB, &format))
        return error_create(tracefs->fd >= 0 && errno != EACCES
                                ? "this kernel has no tracepoint '%s'"
                                : "the tracepoint %s needs root, or a readable /sys/kernel/tracing",
                            name);
    *id = number_after(buffer_string(&format), "ID:", 10);
    vector_push(&tracefs->found,
                (struct fact){FACT_TRACEPOINT,
                              .tracepoint = {*id, string_format("%.*s", system_length, name),
                                             string_copy(buffer_string(&format))}});
    return nullptr;
}

void tracefs_describe(const struct tracefs *tracefs, struct journal *journal) {
    vector_for_each (fact, &tracefs->found)
        journal_fact(journal, fact);
}
