#include "recorder/capture/cgroup_names.h"

#define ROOT_ID 1

void cgroup_names_deinit(struct cgroup_names *names) {
    free(names->true_root);
    map_deinit(&names->named);
}

static void name_cgroup(void *argument, const char *path, uint64_t id) {
    struct cgroup_names *names = argument;
    if (map_get(&names->named, id))
        return;
    map_set(&names->named, id, true);
    if (id == ROOT_ID && !names->true_root)
        names->true_root = string_copy("");
    const char *root = names->true_root ? names->true_root : names->hierarchy->root;
    AUTO_FREE char *whole = string_format("%s%s", root, *root && !path[1] ? "" : path);
    journal_sideband(names->journal, &(struct sideband){PERF_RECORD_CGROUP, .cgroup = {id, whole}});
}

void cgroup_names_scan(struct cgroup_names *names) {
    hierarchy_walk(names->hierarchy, "/", name_cgroup, names);
}

// The new cgroup lies under our mount at some ending of its true path. The rest is the mount's.
static char *find_true_root(const struct hierarchy *hierarchy, uint64_t id, const char *true_path) {
    for (const char *ending = strchr(true_path, '/'); ending; ending = strchr(ending + 1, '/'))
        if (hierarchy_id(hierarchy, ending) == id)
            return must_have(strndup(true_path, (size_t)(ending - true_path)));
    return nullptr;
}

void cgroup_names_hear(struct cgroup_names *names, uint64_t id, const char *true_path) {
    if (!names->true_root && (names->true_root = find_true_root(names->hierarchy, id, true_path))) {
        map_deinit(&names->named);
        cgroup_names_scan(names);
    }
    map_set(&names->named, id, true);
}
