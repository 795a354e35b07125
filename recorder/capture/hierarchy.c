#include "recorder/capture/hierarchy.h"

#include <dirent.h>
#include <sys/stat.h>

#include "recorder/capture/proc.h"
#include "src/parse.h"

// In mountinfo a space, tab, newline or backslash is three octal digits after a backslash.
static char *unescaped(const char *field) {
    struct buffer text = {};
    for (const char *c = field; *c; c++) {
        bool escaped = *c == '\\' && strspn(c + 1, "01234567") >= 3;
        buffer_append_char(&text,
                           (char)(escaped ? (c[1] & 3) << 6 | (c[2] & 7) << 3 | (c[3] & 7) : *c));
        c += escaped ? 3 : 0;
    }
    return buffer_string(&text);
}

static bool has_option(const char *options, const char *wanted) {
    CLEANUP(string_vector_deinit) string_vector list = {};
    split_list(options, &list);
    return string_vector_has(&list, wanted);
}

// ID PARENT DEVICE ROOT MOUNT OPTIONS... - TYPE SOURCE OPTIONS
static void consider_mount(struct hierarchy *hierarchy, const char *controller, char *line) {
    const char *type = strstr(line, " - ");
    bool is_v1 =
        type && has_prefix(type, " - cgroup ") && has_option(strrchr(type, ' '), controller);
    if (!is_v1 && (!type || !has_prefix(type, " - cgroup2 ") || hierarchy->is_v1))
        return;
    const char *fields[5];
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!line)
        return;
    AUTO_FREE char *root = unescaped(fields[3]);
    AUTO_FREE char *mount = unescaped(fields[4]);
    // A root above our namespace's reads "/../..", which says nothing of its name.
    if (strcmp(root, "/") == 0 || path_is_within(root, "/.."))
        *root = 0;
    // Of several mounts, the one that shows most; of two at one place, the one on top.
    if (hierarchy->mount && hierarchy->is_v1 == is_v1 && strcmp(mount, hierarchy->mount) != 0 &&
        strlen(root) >= strlen(hierarchy->root))
        return;
    hierarchy_deinit(hierarchy);
    *hierarchy = (struct hierarchy){string_copy(mount), string_copy(root), is_v1};
}

void hierarchy_init(struct hierarchy *hierarchy, const char *controller) {
    *hierarchy = (struct hierarchy){};
    CLEANUP(buffer_deinit) struct buffer contents = {};
    char *text = read_text(&contents, "/proc/self/mountinfo");
    for (char *line; (line = strsep(&text, "\n"));)
        consider_mount(hierarchy, controller, line);
}

void hierarchy_deinit(struct hierarchy *hierarchy) {
    free(hierarchy->mount);
    free(hierarchy->root);
}

uint64_t hierarchy_id(const struct hierarchy *hierarchy, const char *path) {
    if (!hierarchy->mount)
        return 0;
    AUTO_FREE char *folder = string_format("%s%s", hierarchy->mount, path);
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) ? status.st_ino : 0;
}

static void list_children(const char *folder_path, const char *path, string_vector *paths) {
    DIR *folder = opendir(folder_path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
            strcmp(entry->d_name, "..") != 0)
            vector_push(paths, string_format("%s/%s", path[1] ? path : "", entry->d_name));
    closedir(folder);
}

void hierarchy_walk(const struct hierarchy *hierarchy, const char *path, cgroup_visitor *visit,
                    void *argument) {
    AUTO_VECTOR string_vector waiting = {};
    if (hierarchy->mount)
        vector_push(&waiting, string_copy(path));
    while (waiting.count) {
        AUTO_FREE char *next = waiting.items[--waiting.count];
        AUTO_FREE char *folder = string_format("%s%s", hierarchy->mount, next);
        struct stat status;
        if (stat(folder, &status) != 0)
            continue;
        visit(argument, next, status.st_ino);
        if (status.st_nlink != 2) // Each child adds a link, and most cgroups have none.
            list_children(folder, next, &waiting);
    }
}

void hierarchy_list_threads(const struct hierarchy *hierarchy, const char *path, u32_vector *tids) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    const char *text = read_text(&contents, "%s%s/%s", hierarchy->mount, path,
                                 hierarchy->is_v1 ? "tasks" : "cgroup.threads");
    AUTO_VECTOR u32_vector listed = {};
    append_numbers(text ? text : "", true, &listed);
    vector_for_each (tid, &listed)
        if (*tid)
            vector_push(tids, *tid);
}

struct members {
    const struct hierarchy *hierarchy;
    u32_vector *tids;
};

static void add_members(void *argument, const char *path, uint64_t) {
    const struct members *members = argument;
    hierarchy_list_threads(members->hierarchy, path, members->tids);
}

void hierarchy_list_subtree(const struct hierarchy *hierarchy, const char *path, u32_vector *tids) {
    hierarchy_walk(hierarchy, path, add_members, &(struct members){hierarchy, tids});
}

bool path_is_within(const char *path, const char *outer) {
    size_t length = strlen(outer);
    return has_prefix(path, outer) && (length == 1 || !path[length] || path[length] == '/');
}
