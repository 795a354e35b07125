#include "analyzer/states/quotas.h"

#include "analyzer/states/quota.h"

#define NO_QUOTA UINT64_MAX
// The kernel's limits.
#define SHORTEST_PERIOD_NS NS_PER_MS
#define LONGEST_PERIOD_NS NS_PER_SECOND

static struct quota *quota_at(const struct quotas *quotas, uint64_t found) {
    return found && found != NO_QUOTA ? quotas->list.items[found - 1] : nullptr;
}

static uint64_t find_by_path(const struct quotas *quotas, name_id path, bool strictly_above) {
    const struct catalog *catalog = quotas->history->catalog;
    uint64_t found = strictly_above ? 0 : map_get(&quotas->by_path, path);
    AUTO_FREE char *text = string_copy(catalog_name(catalog, path));
    for (char *slash; !found && strcmp(text, "/") != 0 && (slash = strrchr(text, '/'));) {
        slash[slash == text] = '\0';
        found = map_get(&quotas->by_path, catalog_add_name(catalog, text));
    }
    return found ? found : NO_QUOTA;
}

static void add_quota(struct quotas *quotas, const struct fact *fact) {
    if (!map_get(&quotas->by_cgroup, fact->quota.cgroup)) {
        struct quota *added = allocate_zeroed(1, sizeof *added);
        added->path = history_cgroup_path(quotas->history, fact->quota.cgroup);
        // A path that is made again names the same place in the tree.
        if (map_get(&quotas->by_path, added->path)) {
            map_set(&quotas->by_cgroup, fact->quota.cgroup, map_get(&quotas->by_path, added->path));
            free(added);
        } else {
            vector_push(&quotas->list, added);
            map_set(&quotas->by_cgroup, fact->quota.cgroup, quotas->list.count);
            map_set(&quotas->by_path, added->path, quotas->list.count);
        }
    }
    struct quota *quota = quota_at(quotas, map_get(&quotas->by_cgroup, fact->quota.cgroup));
    uint64_t period =
        min_u64(max_u64(fact->quota.period_ns, SHORTEST_PERIOD_NS), LONGEST_PERIOD_NS);
    timeline_set(&quota->periods, fact->time, fact->quota.quota_ns ? period : 0);
}

static void add_reading(struct quotas *quotas, const struct fact *fact) {
    struct quota *quota = quota_at(quotas, map_get(&quotas->by_cgroup, fact->cpu_stat.cgroup));
    if (!quota || (quota->last_stat && quota->last_stat->time > fact->time))
        return;
    const struct fact *last = quota->last_stat;
    if (!last || last->cpu_stat.cgroup != fact->cpu_stat.cgroup)
        last = fact;
    uint64_t ns = growth(last->cpu_stat.throttled_ns, fact->cpu_stat.throttled_ns);
    uint64_t periods = growth(last->cpu_stat.throttled_periods, fact->cpu_stat.throttled_periods);
    vector_push(&quota->readings, (struct throttling){fact->time, ns, periods, ns});
    quota->last_stat = fact;
    quota->bites |= ns || periods;
}

// Most quotas of pods and slices are never reached, and would only blur what those inside them do.
static void link_quotas(struct quotas *quotas) {
    vector_for_each (quota, &quotas->list) {
        (*quota)->bites |= !(*quota)->readings.count;
        (*quota)->outer = quota_at(quotas, find_by_path(quotas, (*quota)->path, true));
    }
    vector_for_each (item, &quotas->list) {
        struct quota *quota = *item;
        while (quota->outer && !quota->outer->bites)
            quota->outer = quota->outer->outer;
        if (quota->outer && quota->bites)
            quota->is_nested = quota->outer->is_nested = true;
    }
}

void quotas_init(struct quotas *quotas, const struct replay *replay) {
    *quotas = (struct quotas){.history = &replay->history};
    vector_for_each (fact, &replay->trace->facts)
        if (fact->kind == FACT_QUOTA && fact->quota.cgroup)
            add_quota(quotas, fact);
    vector_for_each (fact, &replay->trace->facts)
        if (fact->kind == FACT_CPU_STAT)
            add_reading(quotas, fact);
    link_quotas(quotas);
}

void quotas_deinit(struct quotas *quotas) {
    vector_for_each (item, &quotas->list) {
        struct quota *quota = *item;
        vector_for_each (seat, &quota->seats)
            vector_deinit(&seat->stalls);
        vector_deinit(&quota->seats);
        vector_deinit(&quota->seat_places);
        vector_deinit(&quota->periods);
        vector_deinit(&quota->readings);
        vector_deinit(&quota->joined);
        free(quota);
    }
    vector_deinit(&quotas->list);
    map_deinit(&quotas->by_path);
    map_deinit(&quotas->by_cgroup);
    map_deinit(&quotas->stalled_unlisted);
}

struct quota *quotas_find(struct quotas *quotas, uint64_t cgroup) {
    if (!quotas->list.count || !cgroup)
        return nullptr;
    if (!map_get(&quotas->by_cgroup, cgroup))
        map_set(&quotas->by_cgroup, cgroup,
                find_by_path(quotas, history_cgroup_path(quotas->history, cgroup), false));
    struct quota *quota = quota_at(quotas, map_get(&quotas->by_cgroup, cgroup));
    return quota && !quota->bites && quota->outer ? quota->outer : quota;
}
