// What is recorded.
#pragma once

#include "recorder/capture/hierarchy.h"
#include "src/error.h"

enum target_kind {
    TARGET_COMMAND,
    TARGET_PROCESSES, // And perhaps single threads as well.
    TARGET_THREADS,
    TARGET_CGROUPS,
    TARGET_CPUS,
};

struct target_choice {
    bool all_cpus;
    u32_vector cpus;
    u32_vector pids;
    u32_vector tids;
    string_vector cgroups;
};

struct target {
    enum target_kind kind;
    u32_vector online_cpus;
    u32_vector cpus;       // Those recorded. Both lists are sorted.
    u32_vector pids;       // For a command, its own once it has one.
    u32_vector tids;       // None of them belongs to `pids`.
    string_vector cgroups; // Paths in `hierarchy`, none of which lies within another.
    struct hierarchy hierarchy;
};

// Checks that all of the choice exists. `online_cpus` is a list such as "0-3,8".
[[nodiscard]] struct error *target_init(struct target *target, const struct target_choice *choice,
                                        const char *online_cpus);
void target_deinit(struct target *target);

const char *target_kind_name(enum target_kind kind);
// Appends the threads that it has now.
void target_list_threads(const struct target *target, u32_vector *tids);
// As "0-3,8". The caller frees it.
char *format_cpu_list(const u32_vector *cpus);

static inline bool target_is_tasks(const struct target *target) {
    return target->kind != TARGET_CPUS && target->kind != TARGET_CGROUPS;
}
