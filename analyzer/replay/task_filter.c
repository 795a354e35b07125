#include "analyzer/replay/task_filter.h"

#include "src/parse.h"

#define LONGEST_COMM 15

void task_filter_deinit(struct task_filter *filter) {
    vector_deinit(&filter->pids);
    vector_deinit(&filter->tids);
    string_vector_deinit(&filter->comms);
    string_vector_deinit(&filter->cgroups);
}

bool cgroup_is_within(const char *path, const char *ancestor) {
    size_t length = strcmp(ancestor, "/") == 0 ? 0 : strlen(ancestor);
    return strncmp(path, ancestor, length) == 0 && (path[length] == '/' || !path[length]);
}

static char *cgroup_path_of(const char *typed) {
    static const char *const mounts[] = {"/sys/fs/cgroup/unified", "/sys/fs/cgroup/perf_event",
                                         "/sys/fs/cgroup"};
    for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
        if (cgroup_is_within(typed, mounts[i])) {
            typed += strlen(mounts[i]);
            break;
        }
    }
    typed += strspn(typed, "/");
    size_t length = strlen(typed);
    while (length && typed[length - 1] == '/')
        length--;
    return string_format("/%.*s", (int)length, typed);
}

struct error *task_filter_add_cgroups(struct task_filter *filter, const char *list) {
    CLEANUP(string_vector_deinit) string_vector typed = {};
    split_list(list, &typed);
    vector_for_each (item, &typed)
        vector_push(&filter->cgroups, cgroup_path_of(*item));
    return typed.count ? nullptr : error_wrong_call("the list of cgroups is empty");
}

unsigned task_filter_needs(const struct task_filter *filter) {
    return (filter->pids.count ? NEED_PID : 0) | (filter->tids.count ? NEED_TID : 0) |
           (filter->comms.count ? NEED_COMM : 0) | (filter->cgroups.count ? NEED_CGROUP : 0) |
           (filter->user_threads_only || filter->kernel_threads_only ? NEED_THREAD_KIND : 0);
}

static bool has_id(const u32_vector *ids, uint32_t wanted) {
    vector_for_each (id, ids)
        if (*id == wanted)
            return true;
    return false;
}

// The kernel keeps only the start of a long name.
static bool has_comm(const string_vector *comms, const char *recorded) {
    vector_for_each (comm, comms)
        if (strlen(recorded) == LONGEST_COMM ? has_prefix(*comm, recorded)
                                             : strcmp(*comm, recorded) == 0)
            return true;
    return false;
}

bool task_filter_passes(const struct task_filter *filter, const struct catalog *catalog,
                        const struct stack_context *context) {
    if ((filter->pids.count || filter->tids.count) && !has_id(&filter->pids, context->pid) &&
        !has_id(&filter->tids, context->tid))
        return false;
    if (context->kernel_thread ? filter->user_threads_only : filter->kernel_threads_only)
        return false;
    if (filter->comms.count && !has_comm(&filter->comms, catalog_name(catalog, context->comm)))
        return false;
    vector_for_each (cgroup, &filter->cgroups)
        if (cgroup_is_within(catalog_name(catalog, context->cgroup), *cgroup))
            return true;
    return !filter->cgroups.count;
}

static bool has_cgroup(const struct replay *replay, const char *wanted) {
    map_for_each (slot, &replay->history.cgroup_paths)
        if (cgroup_is_within(catalog_name(replay->catalog, (name_id)slot->value), wanted))
            return true;
    return false;
}

// A container may also be typed as its whole id, which only its path holds.
static void add_cgroups_named(const struct replay *replay, const char *name, string_vector *paths) {
    bool is_id = strlen(name) > SHORT_ID_LENGTH && !name[strspn(name, HEX_DIGITS)];
    map_for_each (slot, &replay->history.cgroup_paths) {
        struct cgroup_names names = history_cgroup(&replay->history, slot->key);
        const char *path = catalog_name(replay->catalog, names.path);
        if (strcmp(catalog_name(replay->catalog, names.container), name) == 0 ||
            strcmp(catalog_name(replay->catalog, names.pod), name) == 0 ||
            (is_id && strstr(path, name)))
            vector_push(paths, string_copy(path));
    }
}

static struct error *resolve_cgroup(const char *typed, struct replay *const *replays, size_t count,
                                    string_vector *paths) {
    size_t before = paths->count;
    for (size_t i = 0; i < count && paths->count == before; i++)
        if (has_cgroup(replays[i], typed))
            vector_push(paths, string_copy(typed));
    if (paths->count > before)
        return nullptr;
    for (size_t i = 0; i < count; i++)
        add_cgroups_named(replays[i], typed + 1, paths);
    if (paths->count > before)
        return nullptr;
    return error_create("the trace has no cgroup %s, nor such a container or pod; --sort "
                        "cgroup,container,pod lists those that ran",
                        typed);
}

static struct error *check_ids(const u32_vector *ids, bool are_pids, struct replay *const *replays,
                               size_t count) {
    vector_for_each (id, ids) {
        bool found = *id == 0;
        for (size_t i = 0; i < count; i++) {
            const struct history *history = &replays[i]->history;
            found |= map_get(are_pids ? &history->processes_by_pid.index_by_id
                                      : &history->threads_by_tid.index_by_id,
                             *id) != 0;
        }
        if (!found)
            return error_create("the trace has no %s %u; --sort %s,comm lists those that ran",
                                are_pids ? "process" : "thread", *id, are_pids ? "pid" : "tid");
    }
    return nullptr;
}

struct error *task_filter_resolve(struct task_filter *filter, struct replay *const *replays,
                                  size_t count) {
    RETURN_IF_ERROR(check_ids(&filter->pids, true, replays, count));
    RETURN_IF_ERROR(check_ids(&filter->tids, false, replays, count));
    CLEANUP(string_vector_deinit) string_vector typed = filter->cgroups;
    filter->cgroups = (string_vector){};
    vector_for_each (cgroup, &typed)
        RETURN_IF_ERROR(resolve_cgroup(*cgroup, replays, count, &filter->cgroups));
    return nullptr;
}
