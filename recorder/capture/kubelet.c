#include "recorder/capture/kubelet.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

// NAMESPACE_POD_UID, of which no part can hold an underscore.
static void add_pod(struct journal *journal, char *path) {
    char *rest = basename(path);
    const char *namespace = strsep(&rest, "_");
    const char *pod = strsep(&rest, "_");
    journal_fact(journal, &(struct fact){FACT_CONTAINER, .container = {rest, namespace, pod}});
}

// POD_NAMESPACE_CONTAINER-ID.log, a link to pods/NAMESPACE_POD_UID/CONTAINER/N.log.
static void add_container(struct journal *journal, char *path) {
    char target[PATH_MAX] = "";
    const char *in_pods =
        readlink(path, target, sizeof target - 1) > 0 ? strstr(target, "pods/") : nullptr;
    AUTO_FREE char *folder = string_copy(in_pods ? in_pods + strlen("pods/") : "");
    folder[strcspn(folder, "/")] = 0;
    char *rest = basename(path);
    *strrchr(rest, '.') = 0;
    const char *pod = strsep(&rest, "_");
    const char *namespace = strsep(&rest, "_");
    char *dash = rest ? strrchr(rest, '-') : nullptr;
    if (!dash)
        return;
    *dash = 0;
    const char *uid = strrchr(folder, '_');
    journal_fact(journal,
                 &(struct fact){FACT_CONTAINER,
                                .container = {uid ? uid + 1 : "", namespace, pod, rest, dash + 1}});
}

static void add_new(struct journal *journal, struct interner *known, const char *folder_path,
                    const char *pattern, void (*add)(struct journal *journal, char *path)) {
    DIR *folder = opendir(folder_path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        AUTO_FREE char *path = string_format("%s/%s", folder_path, entry->d_name);
        bool is_new;
        intern(known, path, strlen(path), &is_new);
        if (is_new && fnmatch(pattern, entry->d_name, 0) == 0)
            add(journal, path);
    }
    closedir(folder);
}

void capture_kubelet_names(struct journal *journal, struct interner *known) {
    add_new(journal, known, "/var/log/pods", "*_*_*", add_pod);
    add_new(journal, known, "/var/log/containers", "*_*_*.log", add_container);
}
