// The names that people know cgroups by, read from their paths and from the kubelet's names in the
// trace. The innermost container counts, so a cluster that runs inside Docker keeps its own names.
#pragma once

#include "analyzer/replay/catalog.h"

#define ROOT_CGROUP_ID 1
#define SHORT_ID_LENGTH 12
#define HEX_DIGITS "0123456789abcdef"

struct cgroup_names {
    name_id path;
    // "namespace/pod/container", else the short id that `docker ps` shows, else the systemd unit.
    name_id container;
    name_id pod; // "namespace/pod", else its UID.
};

#define IDLE_CGROUP_NAMES ((struct cgroup_names){NAME_IDLE, NAME_IDLE, NAME_IDLE})

struct container_directory {
    const struct catalog *catalog;
    const struct trace *trace;
    struct map facts_by_name; // From a container id or a pod UID to its fact's index, plus one.
};

void container_directory_init(struct container_directory *directory, const struct trace *trace,
                              const struct catalog *catalog);
void container_directory_deinit(struct container_directory *directory);

// What has no container, or no pod, has the name "[none]" there.
struct cgroup_names name_cgroup(const struct container_directory *directory, const char *path);
