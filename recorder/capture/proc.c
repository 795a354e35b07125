#include "recorder/capture/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "src/file.h"
#include "src/parse.h"

#define EXITING_FLAG 0x00000004       // PF_EXITING
#define KERNEL_THREAD_FLAG 0x00200000 // PF_KTHREAD

// Of a stat file, counted from 1 as in proc(5).
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_START_TIME = 22,
};

char *read_text(struct buffer *contents, const char *path_format, ...) {
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = string_vformat(path_format, arguments);
    va_end(arguments);
    return read_file_at(AT_FDCWD, path, LARGEST_PROC_FILE, contents) ? buffer_string(contents)
                                                                     : nullptr;
}

static const char *text_after(const char *text, const char *key) {
    for (const char *line = text; line; line = strchr(line, '\n'))
        if (has_prefix(line += *line == '\n', key))
            return line + strlen(key);
    return "";
}

uint64_t number_after(const char *text, const char *key, int base) {
    return strtoull(text_after(text, key), nullptr, base);
}

void append_numbers(const char *text, bool whole_text, u32_vector *numbers) {
    for (char *end; isdigit(*(text += strspn(text, whole_text ? " \t\n" : " \t"))); text = end)
        vector_push(numbers, (uint32_t)strtoul(text, &end, 10));
}

static void list_ids(const char *path, u32_vector *ids) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        append_numbers(entry->d_name, false, ids);
    closedir(folder);
}

void proc_list_processes(u32_vector *pids) {
    list_ids("/proc", pids);
}

void proc_list_threads(uint32_t pid, u32_vector *tids) {
    AUTO_FREE char *path = string_format("/proc/%u/task", pid);
    list_ids(path, tids);
}

void task_status_deinit(struct task_status *status) {
    vector_deinit(&status->credentials.groups);
}

// Of four user or group ids, the last is the one for files.
static uint32_t last_number_after(const char *text, const char *key, uint32_t otherwise) {
    AUTO_VECTOR u32_vector numbers = {};
    append_numbers(text_after(text, key), false, &numbers);
    return numbers.count ? *vector_last(&numbers) : otherwise;
}

bool proc_read_status(uint32_t tid, struct task_status *status) {
    *status = (struct task_status){};
    CLEANUP(buffer_deinit) struct buffer contents = {};
    const char *text = read_text(&contents, "/proc/%u/status", tid);
    if (!text)
        return false;
    status->pid = (uint32_t)number_after(text, "Tgid:", 10);
    status->inner_pid = last_number_after(text, "NStgid:", status->pid);
    status->credentials.uid = last_number_after(text, "Uid:", NO_ID);
    status->credentials.gid = last_number_after(text, "Gid:", NO_ID);
    status->credentials.capabilities = number_after(text, "CapEff:", 16);
    append_numbers(text_after(text, "Groups:"), false, &status->credentials.groups);
    return status->pid && status->credentials.uid != NO_ID;
}

bool proc_read_stat(uint32_t tid, struct task_stat *stat) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    // Without task/, the kernel would add up the times of all the process's threads.
    char *text = read_text(&contents, "/proc/%u/task/%u/stat", tid, tid);
    char *name = text ? strchr(text, '(') : nullptr;
    char *next = name ? strrchr(name, ')') : nullptr;
    if (!next || strlen(next) < 3)
        return false;
    *stat = (struct task_stat){.state = next[2]};
    snprintf(stat->comm, sizeof stat->comm, "%.*s", (int)(next - name - 1), name + 1);
    next += 3;
    uint64_t fields[STAT_START_TIME + 1];
    for (size_t field = STAT_STATE + 1; field < ARRAY_SIZE(fields); field++)
        fields[field] = strtoull(next, &next, 10);
    stat->parent = (uint32_t)fields[STAT_PARENT];
    stat->is_kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG;
    stat->is_exiting = fields[STAT_FLAGS] & EXITING_FLAG;
    stat->started_ns = fields[STAT_START_TIME] * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return true;
}

// START-END rwxp OFFSET MAJOR:MINOR INODE PATH
bool proc_next_executable_mapping(char **text, struct mapping_record *mapping) {
    for (char *next; (next = strsep(text, "\n")) && *next;) {
        *mapping = (struct mapping_record){.executable = true};
        mapping->start = strtoull(next, &next, 16);
        mapping->size = strtoull(next + (*next == '-'), &next, 16) - mapping->start;
        if (strnlen(next, 5) < 5 || next[3] != 'x')
            continue;
        mapping->file_offset = strtoull(next + 5, &next, 16);
        mapping->device_major = (uint32_t)strtoul(next, &next, 16);
        mapping->device_minor = (uint32_t)strtoul(next + (*next == ':'), &next, 16);
        mapping->inode = strtoull(next, &next, 10);
        next += strspn(next, " ");
        mapping->path = *next ? next : "//anon";
        return true;
    }
    return false;
}
