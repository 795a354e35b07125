#include "recorder/capture/mapped_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/file.h"
#include "src/parse.h"

#define MOST_ANCESTORS 8

// Device numbers are no help: on overlayfs and btrfs, mappings and stat give different ones. An
// overlay may also put its layer's number into the upper half of an inode's.
static bool is_mapped_inode(int folder, const char *path, const struct mapping_record *mapping,
                            struct statx *status) {
    return statx(folder, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                 STATX_TYPE | STATX_INO | STATX_CTIME, status) == 0 &&
           S_ISREG(status->stx_mode) && (uint32_t)status->stx_ino == (uint32_t)mapping->inode;
}

static int if_it_fits(int held, const struct mapping_record *mapping) {
    if (held < 0 || is_mapped_inode(held, "", mapping, &(struct statx){}))
        return held;
    close(held);
    return -1;
}

static char *link_to_range(uint32_t tid, const struct mapping_record *mapping) {
    return string_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
                         mapping->start + mapping->size);
}

uint64_t mapped_file_change_time(const struct sideband *record) {
    const struct mapping_record *mapping = &record->mapping;
    AUTO_FREE char *range = link_to_range(record->tid, mapping);
    AUTO_FREE char *inside = string_format("/proc/%u/root%s", record->tid, mapping->path);
    const char *paths[] = {range, inside, mapping->path};
    struct statx status;
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        if (is_mapped_inode(AT_FDCWD, paths[i], mapping, &status))
            return (uint64_t)status.stx_ctime.tv_sec * NS_PER_SECOND + status.stx_ctime.tv_nsec;
    return 0;
}

// A loader maps a file's first segment as long as all of them, and then cuts it down. On aarch64
// that segment holds the code.
static struct mapping_record as_it_is_now(uint32_t tid, struct mapping_record mapping) {
    AUTO_FREE char *path = string_format("/proc/%u/map_files", tid);
    DIR *folder = opendir(path);
    if (!folder)
        return mapping;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *dash;
        if (strtoull(entry->d_name, &dash, 16) == mapping.start && *dash == '-') {
            mapping.size = strtoull(dash + 1, nullptr, 16) - mapping.start;
            break;
        }
    }
    closedir(folder);
    return mapping;
}

static int hold_by_address(uint32_t tid, const struct mapping_record *mapping) {
    AUTO_FREE char *range = link_to_range(tid, mapping);
    int held = open(range, O_PATH | O_CLOEXEC);
    if (held < 0 && errno == ENOENT) {
        struct mapping_record now = as_it_is_now(tid, *mapping);
        free(range);
        range = link_to_range(tid, &now);
        held = open(range, O_PATH | O_CLOEXEC);
    }
    // On an overlay, a file that was copied up has two inode numbers.
    char path[PATH_MAX] = "";
    if (held >= 0 && readlink(range, path, sizeof path - 1) > 0 && has_suffix(path, mapping->path))
        return held;
    held = if_it_fits(held, mapping);
    if (held >= 0)
        return held;
    // An ordinary user may not follow map_files, but may follow this, even to a deleted file.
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
    if (file->held < 0)
        file->held = hold_by_path(record->pid, mapping);
    if (file->held >= 0)
        return;
    // Its rights hold only in its own root: a container's root user is a stranger to the host's.
    task_status_deinit(&file->mapper);
    file->mapper.credentials = NOBODY;
    uint32_t pid = (uint32_t)map_get(parents, record->pid);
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

int mapped_file_open_companion(const struct mapped_file *file, uint32_t tid, const char *path) {
    struct stat status;
    int fd = -1;
    for (int attempt = 0; fd < 0 && attempt < 2; attempt++) {
        const struct credentials *reader = attempt ? &NOBODY : &file->mapper.credentials;
        AUTO_CLOSE int root = attempt ? open("/", O_PATH | O_CLOEXEC) : hold_root_of(tid);
        AUTO_CLOSE int held = hold_inside(root, path, reader);
        fd = held < 0 ? -1 : open_held_file(held, reader, &status);
    }
    return fd;
}
