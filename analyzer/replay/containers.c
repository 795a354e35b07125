#include "analyzer/replay/containers.h"

#include "src/parse.h"

#define CONTAINER_ID_LENGTH 64
#define POD_UID_LENGTH 36
#define STATIC_POD_UID_LENGTH 32

// What the parts of a path have told so far.
struct findings {
    char container_id[CONTAINER_ID_LENGTH + 1];
    char pod_uid[POD_UID_LENGTH + 1];
    const char *unit;
    bool unit_is_container;
};

void container_directory_init(struct container_directory *directory, const struct trace *trace,
                              const struct catalog *catalog) {
    *directory = (struct container_directory){catalog, trace};
    for (size_t i = 0; i < trace->facts.count; i++) {
        const struct fact *fact = &trace->facts.items[i];
        if (fact->kind != FACT_CONTAINER)
            continue;
        map_set(&directory->facts_by_name, catalog_add_name(catalog, fact->container.id), i + 1);
        map_set(&directory->facts_by_name, catalog_add_name(catalog, fact->container.pod_uid),
                i + 1);
    }
}

void container_directory_deinit(struct container_directory *directory) {
    map_deinit(&directory->facts_by_name);
}

static const struct fact *find_fact(const struct container_directory *directory, const char *id) {
    uint64_t found =
        *id ? map_get(&directory->facts_by_name, catalog_add_name(directory->catalog, id)) : 0;
    return found ? &directory->trace->facts.items[found - 1] : nullptr;
}

// pod<UID> under the cgroupfs driver; kubepods-burstable-pod<UID with underscores>.slice under
// systemd's; machine-libpod_pod_<ID>.slice for Podman.
static void find_pod(const char *part, struct findings *found) {
    for (const char *uid = part; (uid = strstr(uid, "pod"));) {
        bool podman = has_prefix(uid, "pod_") && strspn(uid + 4, HEX_DIGITS) == CONTAINER_ID_LENGTH;
        uid += podman ? 4 : 3;
        size_t length = podman ? SHORT_ID_LENGTH : strspn(uid, HEX_DIGITS "-_");
        if (!podman && length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH)
            continue;
        for (size_t i = 0; i < length; i++)
            found->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
        found->pod_uid[length] = 0;
        // Whatever contains the pod is a node, and not one of its containers.
        *found->container_id = 0;
        found->unit = nullptr;
        return;
    }
}

// The id stands alone, or after the runtime's name and a dash or a colon: docker-<ID>.scope,
// crio-<ID>, cri-containerd-<ID>.scope, libpod-<ID>.scope, <slice>:cri-containerd:<ID>.
static bool find_container(const char *part, struct findings *found) {
    size_t length = strlen(part) - (has_suffix(part, ".scope") ? strlen(".scope") : 0);
    if (length < CONTAINER_ID_LENGTH ||
        strstr(part, "-conmon-")) // A monitor, beside its container.
        return false;
    const char *id = part + length - CONTAINER_ID_LENGTH;
    if (strspn(id, HEX_DIGITS) != CONTAINER_ID_LENGTH || (id > part && !strchr("-:", id[-1])))
        return false;
    memcpy(found->container_id, id, CONTAINER_ID_LENGTH);
    return true;
}

static void read_part(const char *part, struct findings *found) {
    static const char lxc_prefix[] = "lxc.payload.";
    find_pod(part, found);
    if (find_container(part, found))
        return;
    if (has_prefix(part, lxc_prefix)) {
        found->unit = part + strlen(lxc_prefix);
        found->unit_is_container = true;
    } else if (!found->unit_is_container &&
               (has_suffix(part, ".service") || has_suffix(part, ".scope"))) {
        found->unit = part;
    }
}

static name_id container_name(const struct container_directory *directory,
                              const struct findings *found, const struct fact *container,
                              const struct fact *pod) {
    const struct catalog *catalog = directory->catalog;
    if (!*found->container_id)
        return found->unit ? catalog_add_name(catalog, found->unit) : NAME_NO_GROUP;
    if (!pod)
        return catalog_format_name(catalog, "%.*s", SHORT_ID_LENGTH, found->container_id);
    return catalog_format_name(catalog, "%s/%s/%.*s", pod->container.namespace, pod->container.pod,
                               container ? INT32_MAX : SHORT_ID_LENGTH,
                               container ? container->container.name : found->container_id);
}

struct cgroup_names name_cgroup(const struct container_directory *directory, const char *path) {
    const struct catalog *catalog = directory->catalog;
    AUTO_FREE char *copy = string_copy(path);
    struct findings found = {};
    char *rest = copy;
    for (const char *part; (part = strtok_r(rest, "/", &rest));)
        read_part(part, &found);

    const struct fact *container = find_fact(directory, found.container_id);
    const struct fact *pod = container ? container : find_fact(directory, found.pod_uid);
    struct cgroup_names names = {catalog_add_name(catalog, *path ? path : "/"),
                                 container_name(directory, &found, container, pod), NAME_NO_GROUP};
    if (pod)
        names.pod =
            catalog_format_name(catalog, "%s/%s", pod->container.namespace, pod->container.pod);
    else if (*found.pod_uid)
        names.pod = catalog_add_name(catalog, found.pod_uid);
    return names;
}
