#include "recorder/capture/quotas.h"

#include "recorder/capture/proc.h"
#include "src/parse.h"

#define NEVER_HAD_ONE UINT64_MAX

struct watched_quota {
    char *path;
    struct fact quota; // Its cgroup is 0 until one matches.
    struct fact stat;
    uint32_t last_scan;
    bool was_throttled;
};

void quota_watch_init(struct quota_watch *watch, struct journal *journal,
                      const struct hierarchy *recorded) {
    *watch = (struct quota_watch){.journal = journal, .recorded = recorded};
    hierarchy_init(&watch->cpu, "cpu");
}

void quota_watch_deinit(struct quota_watch *watch) {
    vector_for_each (watched, &watch->quotas)
        free(watched->path);
    vector_deinit(&watch->quotas);
    map_deinit(&watch->places);
    hierarchy_deinit(&watch->cpu);
}

// No quota is "max" in version 2, and -1 in version 1.
static void read_quota(const struct hierarchy *cpu, const char *path, struct fact *fact) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    char *text = read_text(&contents, "%s%s/%s", cpu->mount, path,
                           cpu->is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
    int64_t quota_us = text ? strtoll(text, &text, 10) : 0;
    if (quota_us > 0 && cpu->is_v1)
        text = read_text(&contents, "%s%s/cpu.cfs_period_us", cpu->mount, path);
    if (quota_us <= 0 || !text)
        return;
    fact->quota.quota_ns = (uint64_t)quota_us * NS_PER_US;
    fact->quota.period_ns = strtoull(text, nullptr, 10) * NS_PER_US;
}

// Lines are NUMBER:CONTROLLERS:PATH, and version 2 has no controllers there.
static char *recorded_path_of(const struct hierarchy *recorded, uint32_t tid) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    char *text = read_text(&contents, "/proc/%u/cgroup", tid);
    for (char *line; (line = strsep(&text, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (recorded->is_v1 ? !!strstr(controllers, "perf_event") : !*controllers))
            return string_copy(path_is_within(line, recorded->root) ? line + strlen(recorded->root)
                                                                    : line);
    }
    return nullptr;
}

// A cgroup outside our cgroup namespace has a path through "..", which leads out of the mount.
static bool is_below_mount(const char *path) {
    return path[0] == '/' && path[1] && !strstr(path, "/../") && !has_suffix(path, "/..");
}

// The recorded cgroup of the quota's first thread, if the quota holds for all its threads.
static uint64_t match_by_threads(const struct quota_watch *watch, const char *path) {
    AUTO_VECTOR u32_vector limited = {};
    hierarchy_list_subtree(&watch->cpu, path, &limited);
    AUTO_FREE char *candidate =
        limited.count ? recorded_path_of(watch->recorded, limited.items[0]) : nullptr;
    if (!candidate || !is_below_mount(candidate))
        return 0;
    CLEANUP(map_deinit) struct map is_limited = {};
    vector_for_each (tid, &limited)
        map_set(&is_limited, *tid, true);
    AUTO_VECTOR u32_vector members = {};
    hierarchy_list_subtree(watch->recorded, candidate, &members);
    vector_for_each (tid, &members)
        if (!map_get(&is_limited, *tid))
            return 0;
    return hierarchy_id(watch->recorded, candidate);
}

static uint64_t match(const struct quota_watch *watch, const char *path) {
    if (!watch->recorded->mount)
        return 0;
    uint64_t id = hierarchy_id(watch->recorded, path);
    return id ? id : match_by_threads(watch, path);
}

static void visit_cgroup(void *argument, const char *path, uint64_t id) {
    struct quota_watch *watch = argument;
    // It changed at some time since the scan before.
    struct fact quota = {FACT_QUOTA, watch->scanned_at};
    read_quota(&watch->cpu, path, &quota);
    uint64_t place = map_get(&watch->places, id);
    if (!place || place == NEVER_HAD_ONE) {
        map_set(&watch->places, id, quota.quota.quota_ns ? watch->quotas.count + 1 : NEVER_HAD_ONE);
        if (!quota.quota.quota_ns)
            return;
        // The totals of a cgroup that had no quota a moment ago start from 0.
        struct fact stat = {watch->scanned_at ? FACT_CPU_STAT : 0, watch->scanned_at};
        vector_push(&watch->quotas, (struct watched_quota){string_copy(path), .stat = stat});
        place = watch->quotas.count;
    }
    struct watched_quota *watched = &watch->quotas.items[place - 1];
    const struct fact *known = &watched->quota;
    watched->last_scan = watch->scans;
    quota.quota.cpu_path = watched->path;
    quota.quota.cgroup = known->quota.cgroup ? known->quota.cgroup : match(watch, path);
    if (quota.quota.cgroup == known->quota.cgroup &&
        quota.quota.quota_ns == known->quota.quota_ns &&
        quota.quota.period_ns == known->quota.period_ns)
        return;
    journal_fact(watch->journal, &quota);
    watched->stat.cpu_stat.cgroup = quota.quota.cgroup;
    if (!known->quota.cgroup && quota.quota.cgroup && watched->stat.kind)
        journal_fact(watch->journal, &watched->stat);
    watched->quota = quota;
}

static void read_stat(struct quota_watch *watch, struct watched_quota *watched, bool at_edge) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    const char *text = read_text(&contents, "%s%s/cpu.stat", watch->cpu.mount, watched->path);
    if (!text)
        return;
    struct fact stat = {FACT_CPU_STAT, now_ns(),
                        .cpu_stat = {watched->quota.quota.cgroup,
                                     number_after(text, "nr_periods ", 10),
                                     number_after(text, "nr_throttled ", 10),
                                     number_after(text, "throttled_time ", 10) +
                                         number_after(text, "throttled_usec ", 10) * NS_PER_US}};
    const struct fact *last = &watched->stat;
    // Totals that fall are those of a new cgroup at the same path, which the next scan finds.
    if (stat.cpu_stat.periods < last->cpu_stat.periods)
        return;
    watched->was_throttled |=
        last->kind && stat.cpu_stat.throttled_ns > last->cpu_stat.throttled_ns;
    if (stat.cpu_stat.cgroup &&
        (at_edge || !last->kind ||
         memcmp(&stat.cpu_stat, &last->cpu_stat, sizeof stat.cpu_stat) != 0))
        journal_fact(watch->journal, &stat);
    watched->stat = stat;
}

void quota_watch_poll(struct quota_watch *watch, bool at_edge) {
    if (pace_begin(&watch->scanning, at_edge)) {
        uint64_t began = now_ns();
        watch->scans++;
        hierarchy_walk(&watch->cpu, "/", visit_cgroup, watch);
        watch->scanned_at = began;
        pace_end(&watch->scanning);
    }
    if (pace_begin(&watch->reading, at_edge)) {
        vector_for_each (watched, &watch->quotas)
            if (watched->last_scan == watch->scans)
                read_stat(watch, watched, at_edge);
        pace_end(&watch->reading);
    }
}

const char *quota_watch_unmatched(const struct quota_watch *watch) {
    vector_for_each (watched, &watch->quotas)
        if (watched->was_throttled && !watched->quota.quota.cgroup)
            return watched->path;
    return nullptr;
}
