// Records the CPU quotas of cgroups, and how much the kernel says it throttled them. It keeps no
// descriptor open. Used by one thread.
#pragma once

#include "recorder/capture/hierarchy.h"
#include "recorder/capture/pace.h"
#include "recorder/output/journal.h"

struct quota_watch {
    struct journal *journal;
    const struct hierarchy *recorded; // The one whose ids the records carry.
    struct hierarchy cpu;
    VECTOR(struct watched_quota) quotas;
    struct map places; // By id in `cpu`: the index plus one, or UINT64_MAX if it never had a quota.
    uint64_t scanned_at;
    uint32_t scans;
    struct pace scanning;
    struct pace reading;
};

void quota_watch_init(struct quota_watch *watch, struct journal *journal,
                      const struct hierarchy *recorded);
void quota_watch_deinit(struct quota_watch *watch);
// To be called every SHORTEST_PACE_NS, and `at_edge` at the start and at the stop.
void quota_watch_poll(struct quota_watch *watch, bool at_edge);
// The path of a throttled cgroup that no recorded cgroup stands for, or NULL.
const char *quota_watch_unmatched(const struct quota_watch *watch);
