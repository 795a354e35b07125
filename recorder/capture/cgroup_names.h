// Gives the trace the path of every cgroup that the kernel does not announce itself. Used by one
// thread.
#pragma once

#include "recorder/capture/hierarchy.h"
#include "recorder/output/journal.h"

struct cgroup_names {
    struct journal *journal;
    const struct hierarchy *hierarchy;
    char *true_root; // The mounted cgroup's path outside any namespace, once the kernel tells it.
    struct map named;
};

void cgroup_names_deinit(struct cgroup_names *names);
// Names those that exist and have no name yet.
void cgroup_names_scan(struct cgroup_names *names);
// Takes note of a CGROUP record from the kernel.
void cgroup_names_hear(struct cgroup_names *names, uint64_t id, const char *true_path);
