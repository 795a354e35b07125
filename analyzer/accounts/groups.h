// The groups that tasks are charged to: cgroups by their paths, or else containers or pods. A
// cgroup that is removed and made again has a new id, and is still the same group.
#pragma once

#include "analyzer/replay/task_filter.h"
#include "analyzer/states/states.h"

enum grouping {
    BY_CGROUP,
    BY_CONTAINER, // For these two, a cgroup that is in none stands for itself.
    BY_POD,
};

// What every account can be asked for. Only `tasks` must be set.
struct account_options {
    const struct task_filter *tasks;
    enum grouping grouping;
    uint64_t levels;      // Of the tree, with / as the first; 0 for all.
    uint64_t interval_ns; // 0 for the trace as a whole.
    // If set, it is called in place of the account's own pass, and makes the observer a rider of
    // some other. The account then has no counters.
    struct error *(*share_pass)(void *argument, const struct observer *observer);
    void *argument;
};

// The groups that always exist. Neither lies within /.
enum {
    GROUP_IDLE,
    GROUP_UNKNOWN,
};

struct group {
    name_id name;
    name_id label;             // For people: a path from its container or pod on, if it is in one.
    bool is_labelled_here;     // A container or a pod begins with it.
    struct cgroup_names names; // Its container and pod are known only BY_CGROUP.
    uint32_t parent;           // NO_ID for none. Only cgroups nest.
    uint32_t depth;
};

struct groups {
    const struct history *history;
    enum grouping grouping;
    VECTOR(struct group) list;
    struct map by_cgroup; // The index, plus one.
    struct map by_name;   // The same.
    struct map cgroup_by_path;
};

void groups_init(struct groups *groups, const struct history *history, enum grouping grouping);
void groups_deinit(struct groups *groups);

// Whether / is the root of the recorder's cgroup namespace, and not that of the host.
bool paths_begin_in_namespace(const struct history *history);

name_id group_name(enum grouping grouping, struct cgroup_names names);
uint32_t groups_add_cgroup(struct groups *groups, uint64_t cgroup);

static inline uint32_t group_of(struct groups *groups, const struct actor *actor) {
    if (actor->kind == ACTOR_IDLE)
        return GROUP_IDLE;
    uint64_t found = map_get(&groups->by_cgroup, actor->cgroup);
    return found ? (uint32_t)found - 1 : groups_add_cgroup(groups, actor->cgroup);
}

// For a row of a tree: the last part of its path, or all of it, and the container or pod that
// begins there.
void group_append_label(struct buffer *out, const struct catalog *catalog,
                        const struct group *group, bool whole_path);

// The group itself, or its ancestor in the last of these levels.
uint32_t group_within_levels(const struct groups *groups, uint32_t group, uint64_t levels);

// What several tasks gained while their counters were on and off the PMU. Scaling gives it to them.
static inline bool gains_need_no_owner(const struct counter_gains *gains) {
    return gains->multiplexed && gains->owner->kind == ACTOR_UNKNOWN;
}

// A task that /proc did not list shows its cgroup only once it has run. Its waits count from then.
static inline bool is_yet_unplaced(const struct groups *groups, const struct actor *actor) {
    return !actor->cgroup && groups->history->cgroup_paths.count;
}
