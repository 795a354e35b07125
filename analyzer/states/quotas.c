#include "analyzer/states/quotas.h"

#define KEPT_STALLS 64
#define NO_QUOTA UINT64_MAX
// The kernel's limits.
#define SHORTEST_PERIOD_NS NS_PER_MS
#define LONGEST_PERIOD_NS NS_PER_SECOND

// What cpu.stat had gained since the reading before.
struct throttling {
    uint64_t time;
    uint64_t ns;
    uint64_t periods;
    uint64_t unspent_ns;
};

// The quota on one CPU.
struct seat {
    uint64_t left_at;       // When one of its threads last left.
    uint64_t stalled_since; // 0 unless one is waiting that the quota may have stopped.
    uint64_t paid_release;  // The last release whose stall here came out of the budget.
    VECTOR(struct time_span) stalls;
};

struct quota {
    struct quota *outer;
    name_id path;
    timeline periods; // 0 while it is lifted.
    VECTOR(struct throttling) readings;
    const struct fact *last_stat;

    VECTOR(struct seat) seats;
    struct map seat_places; // The index, plus one.
    uint64_t stalled_seats;
    uint64_t stall_starts; // The sum of their `stalled_since`.
    uint64_t last_stall;
    uint64_t release;       // The latest.
    struct time_span alone; // The verdict on a wait that shares no stall with others.
};

static struct quota *quota_at(const struct quotas *quotas, uint64_t found) {
    return found && found != NO_QUOTA ? quotas->list.items[found - 1] : NULL;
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

static uint64_t gain(uint64_t before, uint64_t after) {
    return after > before ? after - before : 0;
}

static void add_reading(struct quotas *quotas, const struct fact *fact) {
    struct quota *quota = quota_at(quotas, map_get(&quotas->by_cgroup, fact->cpu_stat.cgroup));
    if (!quota || (quota->last_stat && quota->last_stat->time > fact->time))
        return;
    const struct fact *last = quota->last_stat;
    if (!last || last->cpu_stat.cgroup != fact->cpu_stat.cgroup)
        last = fact;
    uint64_t ns = gain(last->cpu_stat.throttled_ns, fact->cpu_stat.throttled_ns);
    uint64_t periods = gain(last->cpu_stat.throttled_periods, fact->cpu_stat.throttled_periods);
    vector_push(&quota->readings, (struct throttling){fact->time, ns, periods, ns});
    quota->last_stat = fact;
    quotas->any_throttled |= ns > 0;
}

void quotas_init(struct quotas *quotas, const struct replay *replay) {
    *quotas = (struct quotas){.history = &replay->history};
    vector_for_each (fact, &replay->trace->facts)
        if (fact->kind == FACT_QUOTA && fact->quota.cgroup)
            add_quota(quotas, fact);
    vector_for_each (fact, &replay->trace->facts)
        if (fact->kind == FACT_CPU_STAT)
            add_reading(quotas, fact);
    vector_for_each (quota, &quotas->list)
        (*quota)->outer = quota_at(quotas, find_by_path(quotas, (*quota)->path, true));
}

void quotas_deinit(struct quotas *quotas) {
    vector_for_each (item, &quotas->list) {
        struct quota *quota = *item;
        vector_for_each (seat, &quota->seats)
            vector_deinit(&seat->stalls);
        vector_deinit(&quota->seats);
        map_deinit(&quota->seat_places);
        vector_deinit(&quota->periods);
        vector_deinit(&quota->readings);
        free(quota);
    }
    vector_deinit(&quotas->list);
    map_deinit(&quotas->by_path);
    map_deinit(&quotas->by_cgroup);
}

struct quota *quotas_find(struct quotas *quotas, uint64_t cgroup) {
    if (!quotas->list.count || !cgroup)
        return NULL;
    if (!map_get(&quotas->by_cgroup, cgroup))
        map_set(&quotas->by_cgroup, cgroup,
                find_by_path(quotas, history_cgroup_path(quotas->history, cgroup), false));
    return quota_at(quotas, map_get(&quotas->by_cgroup, cgroup));
}

static struct seat *seat_of(struct quota *quota, uint32_t number) {
    if (!map_get(&quota->seat_places, number)) {
        vector_push(&quota->seats, (struct seat){0});
        map_set(&quota->seat_places, number, quota->seats.count);
    }
    return &quota->seats.items[map_get(&quota->seat_places, number) - 1];
}

static void set_stall(struct quota *quota, struct seat *seat, uint64_t since) {
    quota->stalled_seats += (uint64_t)(!!since - !!seat->stalled_since);
    quota->stall_starts += since - seat->stalled_since;
    seat->stalled_since = since;
}

void quota_switch_out(struct quota *quota, uint32_t number, uint64_t time, bool stalls) {
    for (; quota; quota = quota->outer) {
        struct seat *seat = seat_of(quota, number);
        seat->left_at = time;
        if (stalls && !seat->stalled_since)
            set_stall(quota, seat, time);
        if (stalls)
            quota->last_stall = time;
    }
}

void quota_switch_in(struct quota *quota, uint32_t number) {
    for (; quota; quota = quota->outer)
        set_stall(quota, seat_of(quota, number), 0);
}

// The readings that would tell of a release inside some span.
struct budget {
    struct throttling *first;
    struct throttling *end;
    struct throttling sum;
    bool known; // One of them was taken after the span.
};

static struct budget find_budget(struct quota *quota, struct time_span span) {
    size_t index = vector_count_up_to(&quota->readings, span.from);
    struct budget budget = {0};
    if (index == quota->readings.count)
        return budget;
    budget.first = budget.end = &quota->readings.items[index];
    for (; index < quota->readings.count && !budget.known; index++, budget.end++) {
        budget.sum.ns += budget.end->ns;
        budget.sum.periods += budget.end->periods;
        budget.sum.unspent_ns += budget.end->unspent_ns;
        // The first reading has nothing to be compared with.
        budget.known = budget.end->time >= span.to && index;
    }
    return budget;
}

static void spend(const struct budget *budget, uint64_t ns) {
    for (struct throttling *reading = budget->first; reading != budget->end; reading++) {
        uint64_t taken = min_u64(ns, reading->unspent_ns);
        reading->unspent_ns -= taken;
        ns -= taken;
    }
}

// Ends the stalls of all CPUs, at the time between `earliest` and `latest` that uses up the budget.
static void release(struct quota *quota, const struct budget *budget, uint64_t earliest,
                    uint64_t latest) {
    uint64_t time = latest;
    uint64_t stalled_ns = quota->stalled_seats * latest - quota->stall_starts;
    if (budget->known && quota->stalled_seats && stalled_ns > budget->sum.unspent_ns)
        time -= min_u64((stalled_ns - budget->sum.unspent_ns) / quota->stalled_seats,
                        gain(earliest, latest));
    quota->release = time;
    vector_for_each (seat, &quota->seats) {
        if (seat->stalled_since && seat->stalled_since < time) {
            spend(budget, time - seat->stalled_since);
            seat->paid_release = time;
            set_stall(quota, seat, 0);
        }
    }
}

static uint64_t period_at(const struct quota *quota, uint64_t time) {
    return timeline_at(&quota->periods, time, &ALL_TIME);
}

// Whether the latest release ended this stall. One that is a period old left its CPU in debt.
static bool was_released(const struct quota *quota, struct time_span span) {
    return quota->release > span.from && span.to - quota->release < period_at(quota, span.from);
}

static struct verdict stalled_alone(struct quota *quota, uint64_t from, uint64_t to) {
    quota->alone = (struct time_span){from, to};
    return (struct verdict){&quota->alone, 1};
}

static struct verdict judge_marked(struct quota *innermost, const struct runnable_wait *wait) {
    struct time_span span = wait->span;
    for (struct quota *quota = innermost; quota; quota = quota->outer)
        if (was_released(quota, span))
            return stalled_alone(quota, span.from, quota->release);
    if (!wait->ends)
        return stalled_alone(innermost, span.from, span.to);
    struct quota *chosen = NULL;
    struct budget best = {0};
    for (struct quota *quota = innermost; quota; quota = quota->outer) {
        struct budget budget = find_budget(quota, span);
        if (!budget.known && !chosen)
            chosen = quota;
        if (budget.sum.unspent_ns > best.sum.unspent_ns) {
            chosen = quota;
            best = budget;
        }
    }
    if (chosen)
        release(chosen, &best, max_u64(chosen->last_stall, wait->idle_until), span.to);
    for (struct quota *quota = innermost; quota; quota = quota->outer)
        if (quota != chosen)
            set_stall(quota, seat_of(quota, wait->seat), 0);
    chosen = chosen ? chosen : innermost;
    return stalled_alone(chosen, span.from, chosen->release);
}

// Whether a wait during which none of the quota's threads had its CPU ended with a release.
static bool fits_release(const struct quota *quota, const struct budget *budget,
                         const struct runnable_wait *wait, struct time_span gap) {
    uint64_t period = period_at(quota, gap.from);
    if (wait->idle_until > gap.from)
        return budget->sum.ns || (period && !(budget->known && wait->ends));
    if (!period || !wait->ends || !budget->sum.unspent_ns || gap.to - quota->release < period / 2)
        return false;
    if (quota->release && (gap.to - quota->release) % period < gap.to - gap.from)
        return true;
    uint64_t stalled_ns = quota->stalled_seats * gap.to - quota->stall_starts;
    return stalled_ns >= budget->sum.ns / max_u64(1, budget->sum.periods) / 2;
}

static void add_stall(struct seat *seat, struct time_span stall) {
    if (seat->stalls.count)
        stall.from = max_u64(stall.from, vector_last(&seat->stalls)->to);
    if (stall.from >= stall.to)
        return;
    if (seat->stalls.count == 2 * KEPT_STALLS) {
        memcpy(seat->stalls.items, seat->stalls.items + KEPT_STALLS, KEPT_STALLS * sizeof stall);
        seat->stalls.count = KEPT_STALLS;
    }
    vector_push(&seat->stalls, stall);
}

static struct verdict judge_unmarked(struct quota *quota, const struct runnable_wait *wait) {
    struct seat *seat = seat_of(quota, wait->seat);
    struct time_span gap = {min_u64(max_u64(wait->span.from, seat->left_at), wait->span.to),
                            wait->span.to};
    struct budget budget = find_budget(quota, gap);
    bool released = was_released(quota, gap);
    if (released && seat->paid_release != quota->release) {
        spend(&budget, quota->release - gap.from);
        seat->paid_release = quota->release;
    } else if (!released && gap.from < gap.to) {
        uint64_t stalled_since = seat->stalled_since;
        set_stall(quota, seat, gap.from);
        released = fits_release(quota, &budget, wait, gap);
        budget.known &= wait->ends;
        if (released)
            release(quota, &budget, max_u64(gap.from, wait->idle_until), gap.to);
        else
            set_stall(quota, seat, stalled_since);
    }
    if (released)
        add_stall(seat, (struct time_span){seat->left_at, quota->release});
    size_t over = vector_count_up_to(&seat->stalls, wait->span.from);
    over -= over && seat->stalls.items[over - 1].to > wait->span.from;
    struct verdict verdict = {.count = seat->stalls.count - over};
    verdict.stalls = verdict.count ? seat->stalls.items + over : NULL;
    // A release shows where the periods end. Until then, any wait may hold the end of one.
    uint64_t period = period_at(quota, gap.from);
    if (!released && period)
        verdict.undetermined =
            !quota->readings.count || (budget.sum.unspent_ns && !quota->release) ||
            (!wait->ends && quota->release && gap.to - quota->release < 2 * period);
    return verdict;
}

struct verdict quota_judge(struct quota *quota, const struct runnable_wait *wait) {
    if (wait->mark != MARK_UNAVAILABLE)
        return wait->mark == MARK_PRESENT ? judge_marked(quota, wait) : (struct verdict){0};
    struct verdict verdict = {0};
    for (; quota && !verdict.count; quota = quota->outer) {
        bool undetermined = verdict.undetermined;
        verdict = judge_unmarked(quota, wait);
        verdict.undetermined |= undetermined && !verdict.count;
    }
    return verdict;
}
