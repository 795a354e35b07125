// What /proc says of tasks. Any task may be gone by the time it is asked about.
#pragma once

#include "formats/sideband.h"

#define LARGEST_PROC_FILE (256 * MIB)

// NULL if it cannot be read. The text lasts until `contents` changes.
char *read_text(struct buffer *contents, const char *path_format, ...) PRINTF_LIKE(2, 3);
// The number that follows `key` at the start of a line, or 0.
uint64_t number_after(const char *text, const char *key, int base);
// Appends the decimal numbers on the first line, or with `whole_text` on all.
void append_numbers(const char *text, bool whole_text, u32_vector *numbers);

// These append to their lists.
void proc_list_processes(u32_vector *pids);
void proc_list_threads(uint32_t pid, u32_vector *tids);

// With which rights a task opens files.
struct credentials {
    uint32_t uid;
    uint32_t gid;
    u32_vector groups;
    uint64_t capabilities;
};

struct task_status {
    uint32_t pid;
    uint32_t inner_pid; // In its own PID namespace.
    struct credentials credentials;
};

void task_status_deinit(struct task_status *status);
[[nodiscard]] bool proc_read_status(uint32_t tid, struct task_status *status);

struct task_stat {
    char comm[64];
    char state;
    bool is_kernel_thread;
    bool is_exiting; // Or is a zombie.
    uint32_t parent;
    uint64_t started_ns; // On CLOCK_BOOTTIME, rounded down to a clock tick.
};

[[nodiscard]] bool proc_read_stat(uint32_t tid, struct task_stat *stat);

// Steps through the text of a maps file, which it changes. False at the end.
bool proc_next_executable_mapping(char **text, struct mapping_record *mapping);
