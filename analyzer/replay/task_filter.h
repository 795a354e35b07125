// Picks tasks by id, name and cgroup. An empty list lets all pass.
#pragma once

#include "analyzer/replay/replay.h"
#include "analyzer/replay/stack.h"

struct task_filter {
    u32_vector pids;
    u32_vector tids;
    string_vector comms;
    string_vector cgroups; // Each with its descendants.
    bool user_threads_only;
    bool kernel_threads_only;
};

void task_filter_deinit(struct task_filter *filter);
// Appends a list of cgroups, each typed as a path from the root or as its folder.
[[nodiscard]] struct error *task_filter_add_cgroups(struct task_filter *filter, const char *list);

// What a context must hold to be judged.
unsigned task_filter_needs(const struct task_filter *filter);
// A task passes if it is in either list of ids, and in each other list.
bool task_filter_passes(const struct task_filter *filter, const struct catalog *catalog,
                        const struct stack_context *context);
// Turns the names of containers and pods among the cgroups into their paths. The error names an id
// or a cgroup that none of the traces has.
[[nodiscard]] struct error *task_filter_resolve(struct task_filter *filter,
                                                struct replay *const *replays, size_t count);

bool cgroup_is_within(const char *path, const char *ancestor);
