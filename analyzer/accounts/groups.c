#include "analyzer/accounts/groups.h"

#define LONG_ID_LENGTH 64

#include <limits.h>

static void label_child(const struct catalog *catalog, const struct group *parent,
                        struct group *group) {
    const char *slash = strrchr(catalog_name(catalog, group->name), '/');
    struct cgroup_names own = group->names;
    name_id begun = own.container != parent->names.container && own.container != NAME_NO_GROUP
                        ? own.container
                    : own.pod != parent->names.pod ? own.pod
                                                   : NAME_NO_GROUP;
    // Only its path tells a systemd unit from its namesakes.
    group->is_labelled_here =
        slash && begun != NAME_NO_GROUP && strcmp(slash + 1, catalog_name(catalog, begun)) != 0;
    if (group->is_labelled_here)
        group->label = begun;
    else if (slash && parent->label != parent->name)
        group->label =
            catalog_format_name(catalog, "%s%s", catalog_name(catalog, parent->label), slash);
}

static uint32_t add_group(struct groups *groups, name_id name, uint32_t parent) {
    uint64_t found = map_get(&groups->by_name, name);
    if (found)
        return (uint32_t)found - 1;
    struct group group = {name, name, false, {name, NAME_NO_GROUP, NAME_NO_GROUP}, parent};
    uint64_t cgroup = map_get(&groups->cgroup_by_path, name);
    if (cgroup)
        group.names = history_cgroup(groups->history, cgroup);
    if (parent != NO_ID) {
        group.depth = groups->list.items[parent].depth + 1;
        label_child(groups->history->catalog, &groups->list.items[parent], &group);
    }
    vector_push(&groups->list, group);
    map_set(&groups->by_name, name, groups->list.count);
    return (uint32_t)groups->list.count - 1;
}

void groups_init(struct groups *groups, const struct history *history, enum grouping grouping) {
    *groups = (struct groups){history, grouping};
    add_group(groups, NAME_IDLE, NO_ID);
    add_group(groups, NAME_UNKNOWN, NO_ID);
    map_set(&groups->by_cgroup, 0, GROUP_UNKNOWN + 1);
    map_for_each (slot, &history->cgroup_paths)
        if (slot->key && grouping == BY_CGROUP)
            map_set(&groups->cgroup_by_path, slot->value, slot->key);
}

void groups_deinit(struct groups *groups) {
    vector_deinit(&groups->list);
    map_deinit(&groups->by_cgroup);
    map_deinit(&groups->by_name);
    map_deinit(&groups->cgroup_by_path);
}

bool paths_begin_in_namespace(const struct history *history) {
    if (map_get(&history->cgroup_paths, ROOT_CGROUP_ID))
        return false;
    name_id root = catalog_add_name(history->catalog, "/");
    map_for_each (slot, &history->cgroup_paths)
        if (slot->value == root)
            return true;
    return false;
}

// Adds its ancestors too. One without a path is somewhere within /, if that is the true root.
static uint32_t add_path(struct groups *groups, name_id name) {
    const struct catalog *catalog = groups->history->catalog;
    const char *path = catalog_name(catalog, name);
    if (*path != '/' && paths_begin_in_namespace(groups->history))
        return add_group(groups, name, NO_ID);
    uint32_t parent = add_group(groups, catalog_add_name(catalog, "/"), NO_ID);
    for (size_t length = 1; *path == '/' && path[length] && length < PATH_MAX; length++)
        if (path[length] == '/')
            parent =
                add_group(groups, catalog_format_name(catalog, "%.*s", (int)length, path), parent);
    return add_group(groups, name, parent);
}

name_id group_name(enum grouping grouping, struct cgroup_names names) {
    name_id name = grouping == BY_POD ? names.pod : names.container;
    return grouping == BY_CGROUP || name == NAME_NO_GROUP || name == NAME_UNKNOWN ? names.path
                                                                                  : name;
}

uint32_t groups_add_cgroup(struct groups *groups, uint64_t cgroup) {
    struct cgroup_names names = history_cgroup(groups->history, cgroup);
    name_id name = group_name(groups->grouping, names);
    uint32_t group =
        groups->grouping == BY_CGROUP ? add_path(groups, name) : add_group(groups, name, NO_ID);
    map_set(&groups->by_cgroup, cgroup, group + 1);
    return group;
}

uint32_t group_within_levels(const struct groups *groups, uint32_t group, uint64_t levels) {
    while (levels && groups->list.items[group].depth >= levels)
        group = groups->list.items[group].parent;
    return group;
}

static void append_with_short_ids(struct buffer *out, const char *text) {
    while (*text) {
        size_t digits = strspn(text, HEX_DIGITS), length = max_u64(digits, 1);
        buffer_append(out, text, digits == LONG_ID_LENGTH ? SHORT_ID_LENGTH : length);
        text += length;
    }
}

void group_append_label(struct buffer *out, const struct catalog *catalog,
                        const struct group *group, bool whole_path) {
    const char *path = catalog_name(catalog, group->name), *slash = strrchr(path, '/');
    append_with_short_ids(out, whole_path || !slash ? path : slash + 1);
    if (group->is_labelled_here && !strstr(buffer_string(out), catalog_name(catalog, group->label)))
        buffer_format(out, " (%s)", catalog_name(catalog, group->label));
}
