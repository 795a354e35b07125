#include "recorder/capture/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/file.h"
#include "src/parse.h"

#define MOST_ANCESTORS 8

// Device numbers are no help: on overlayfs and btrfs, mappings and stat give different ones.
static int if_it_fits(int held, const struct mapping_record *mapping) {
    struct statx status;
    if (held < 0)
        return -1;
    if (statx(held, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) == 0 &&
        S_ISREG(status.stx_mode) && (mapping->build_id.size || status.stx_ino == mapping->inode))
        return held;
    close(held);
    return -1;
}

static int hold_by_address(uint32_t tid, const struct mapping_record *mapping) {
    AUTO_FREE char *range = string_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid,
                                          mapping->start, mapping->start + mapping->size);
    int held = if_it_fits(open(range, O_PATH | O_CLOEXEC), mapping);
    if (held >= 0 || !has_suffix(mapping->path, " (deleted)"))
        return held;
    // An ordinary user may not follow map_files, but may follow this.
    AUTO_FREE char *program = string_format("/proc/%u/exe", tid);
    return if_it_fits(open(program, O_PATH | O_CLOEXEC), mapping);
}

static int hold_by_path(uint32_t tid, const struct mapping_record *mapping) {
    CLEANUP(task_status_deinit) struct task_status status;
    if (!proc_read_status(tid, &status))
        return -1;
    AUTO_CLOSE int root = hold_root_of(tid);
    return if_it_fits(hold_inside(root, mapping->path, &status.credentials), mapping);
}

void mapped_file_init(struct mapped_file *file, const struct sideband *record,
                      const struct map *parents) {
    const struct mapping_record *mapping = &record->mapping;
    file->held = hold_by_address(record->tid, mapping);
    if (!proc_read_status(record->tid, &file->mapper)) {
        task_status_deinit(&file->mapper);
        file->mapper.credentials = NOBODY;
    }
    if (file->held < 0)
        file->held = hold_by_path(record->tid, mapping);
    uint32_t pid = record->pid;
    for (int i = 0; file->held < 0 && pid && i < MOST_ANCESTORS; i++) {
        file->held = hold_by_path(pid, mapping);
        pid = (uint32_t)map_get(parents, pid);
    }
    if (file->held < 0) {
        AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
        file->held =
            if_it_fits(hold_inside(root, mapping->path, &file->mapper.credentials), mapping);
    }
}

void mapped_file_deinit(struct mapped_file *file) {
    close_descriptor_at(&file->held);
    task_status_deinit(&file->mapper);
}

int mapped_file_open(const struct mapped_file *file, const struct mapping_record *mapping,
                     struct stat *status) {
    int fd = open_held_file(file->held, &file->mapper.credentials, status);
    // A rebuilt program often gets the inode number of the one it replaces.
    unsigned generation[2];
    if (fd >= 0 && mapping->inode_generation && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
        generation[0] != mapping->inode_generation) {
        close(fd);
        return -1;
    }
    return fd;
}
