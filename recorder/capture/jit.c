#include "recorder/capture/jit.h"

#include <fcntl.h>
#include <unistd.h>

#include "recorder/capture/mapped_file.h"
#include "src/clock.h"
#include "src/file.h"

#define READ_STEP (4 * MIB)
#define REMEMBERED_TAIL 256

enum {
    FOLLOWED = 1,
    DROPPED = 2
};

struct jit_file {
    enum file_role role;
    // A jitdump itself, or the process's /tmp, which can be searched even after the process and its
    // mounts have gone.
    struct mapped_file place;
    uint32_t pid;
    uint64_t started_ns;
    uint64_t stored_size;
    uint64_t spent;     // Also on earlier versions of the file.
    uint64_t tail_hash; // Of the last bytes stored, to notice a map that was written anew.
    uint64_t changed;
};

void jit_files_deinit(struct jit_files *files) {
    vector_for_each (file, &files->list)
        mapped_file_deinit(&file->place);
    vector_deinit(&files->list);
    map_deinit(&files->followed);
}

static int hold_tmp_folder(uint32_t tid, struct task_status *status) {
    AUTO_CLOSE int root = proc_read_status(tid, status) ? hold_root_of(tid) : -1;
    return hold_inside(root, "tmp", &status->credentials);
}

void jit_files_add(struct jit_files *files, const struct sideband *record) {
    struct jit_file file = {.role =
                                mapping_is_jitdump(&record->mapping) ? FILE_JITDUMP : FILE_PERF_MAP,
                            .pid = record->pid};
    uint64_t key = pair_key(file.role, file.pid);
    struct task_stat stat;
    if (map_get(&files->followed, key) == FOLLOWED || files->list.count > most_held_files() ||
        !proc_read_stat(file.pid, &stat))
        return;
    file.started_ns = stat.started_ns;
    if (file.role == FILE_JITDUMP)
        mapped_file_init(&file.place, record, &(struct map){});
    else
        file.place.held = hold_tmp_folder(record->tid, &file.place.mapper);
    if (file.place.held < 0) {
        mapped_file_deinit(&file.place);
        return;
    }
    vector_push(&files->list, file);
    map_set(&files->followed, key, FOLLOWED);
}

// A map that is older than the process, or a stranger's, was written for another with its pid.
static int open_perf_map(const struct jit_file *file, const char *name, struct stat *status) {
    const struct credentials *reader = &file->place.mapper.credentials;
    AUTO_CLOSE int held = hold_inside(file->place.held, name, reader);
    int fd = held < 0 ? -1 : open_held_file(held, reader, status);
    if (fd < 0)
        return -1;
    uint64_t started = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + file->started_ns;
    uint64_t changed = modification_time(status) + 20 * NS_PER_MS; // A coarse clock's.
    if (changed >= started && (status->st_uid == reader->uid || !status->st_uid || !reader->uid))
        return fd;
    close(fd);
    return -1;
}

static uint64_t hash_tail(int fd, uint64_t end) {
    uint8_t tail[REMEMBERED_TAIL];
    size_t size = min_u64(end, sizeof tail);
    return size && read_fully_at(fd, tail, size, end - size) ? hash_bytes(tail, size) : 0;
}

static void store_gains(struct jit_files *files, struct jit_file *file, int fd, uint64_t size) {
    CLEANUP(buffer_deinit) struct buffer gained = {};
    if (file->role == FILE_PERF_MAP && hash_tail(fd, file->stored_size) != file->tail_hash) {
        file->stored_size = 0;
        buffer_append_char(&gained, '\n');
    }
    struct fact fact = {FACT_FILE, now_ns(), .file = {.role = file->role, .pid = file->pid}};
    while (file->stored_size < size) {
        size_t step = min_u64(size - file->stored_size, READ_STEP);
        bool fits =
            file->spent + step <= LARGEST_SYMBOL_FILE && step <= budget_allowance(files->budget);
        files->cut_pid = fits ? files->cut_pid : file->pid;
        if (!fits || !read_fully_at(fd, buffer_room(&gained, step), step, file->stored_size))
            break;
        gained.size += step;
        journal_file(files->journal, &fact, buffer_span(&gained));
        files->budget->spent += step;
        file->spent += step;
        file->stored_size += step;
        gained.size = 0;
    }
    file->tail_hash = hash_tail(fd, file->stored_size);
}

static void poll_file(struct jit_files *files, struct jit_file *file) {
    AUTO_FREE char *name = string_format("perf-%u.map", file->place.mapper.inner_pid);
    struct stat status;
    AUTO_CLOSE int fd =
        file->role == FILE_PERF_MAP
            ? open_perf_map(file, name, &status)
            : open_held_file(file->place.held, &file->place.mapper.credentials, &status);
    if (fd < 0 || ((uint64_t)status.st_size == file->stored_size &&
                   modification_time(&status) == file->changed))
        return;
    file->changed = modification_time(&status);
    store_gains(files, file, fd, (uint64_t)status.st_size);
}

// Also takes up its present credentials: a server may drop root after it has started its JIT.
static bool lives(struct jit_file *file) {
    struct task_stat stat;
    struct task_status status;
    if (!proc_read_stat(file->pid, &stat) || stat.started_ns != file->started_ns)
        return false;
    if (proc_read_status(file->pid, &status)) {
        struct task_status earlier = file->place.mapper;
        file->place.mapper = status;
        status = earlier;
    }
    task_status_deinit(&status);
    return true;
}

void jit_files_poll(struct jit_files *files) {
    size_t kept = 0;
    vector_for_each (file, &files->list) {
        bool goes_on = lives(file);
        poll_file(files, file);
        if (goes_on) {
            files->list.items[kept++] = *file;
        } else {
            map_set(&files->followed, pair_key(file->role, file->pid), DROPPED);
            mapped_file_deinit(&file->place);
        }
    }
    files->list.count = kept;
}
