// A mounted cgroup hierarchy, of either version. Paths count from its mount point, which is "/".
#pragma once

#include "src/buffer.h"

struct hierarchy {
    char *mount; // NULL if it is not mounted.
    char *root;  // The cgroup that is mounted, as our cgroup namespace names it; "" for its root.
    bool is_v1;
};

// Finds the one that holds a controller.
void hierarchy_init(struct hierarchy *hierarchy, const char *controller);
void hierarchy_deinit(struct hierarchy *hierarchy);

typedef void cgroup_visitor(void *argument, const char *path, uint64_t id);

// Visits the cgroup at `path`, and then its descendants.
void hierarchy_walk(const struct hierarchy *hierarchy, const char *path, cgroup_visitor *visit,
                    void *argument);
// 0 if there is no such cgroup.
uint64_t hierarchy_id(const struct hierarchy *hierarchy, const char *path);
// These append the threads that our PID namespace has: of the cgroup itself, and with descendants.
void hierarchy_list_threads(const struct hierarchy *hierarchy, const char *path, u32_vector *tids);
void hierarchy_list_subtree(const struct hierarchy *hierarchy, const char *path, u32_vector *tids);
// Whether `path` is `outer`, or lies below it.
bool path_is_within(const char *path, const char *outer);
