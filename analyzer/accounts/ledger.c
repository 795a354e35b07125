#include "analyzer/accounts/ledger.h"

// The period that stands for all together.
#define WHOLE_SPAN UINT32_MAX

static size_t figure_count(const struct ledger *ledger) {
    return FIGURE_FIRST_COUNTER + ledger->result->counter_count;
}

void ledger_deinit(struct ledger *ledger) {
    groups_deinit(&ledger->groups);
    vector_deinit(&ledger->accounts);
    map_deinit(&ledger->by_place);
    vector_deinit(&ledger->latest);
    vector_deinit(&ledger->blocked_ns);
}

struct account *ledger_look_up(struct ledger *ledger, uint32_t period, uint32_t group) {
    uint64_t found = map_get(&ledger->by_place, pair_key(period, group));
    if (!found) {
        size_t count = figure_count(ledger);
        struct account *account = arena_allocate(&ledger->result->storage,
                                                 sizeof *account + 2 * count * sizeof(uint64_t));
        account->period = period;
        account->group = group;
        account->name =
            catalog_name(ledger->groups.history->catalog, ledger->groups.list.items[group].name);
        account->with_descendants = account->own + count;
        vector_push(&ledger->accounts, account);
        found = ledger->accounts.count;
        map_set(&ledger->by_place, pair_key(period, group), found);
    }
    vector_cover(&ledger->latest, group);
    return ledger->latest.items[group] = ledger->accounts.items[found - 1];
}

static void add_figures(const struct ledger *ledger, uint64_t *sums, const uint64_t *more) {
    for (size_t i = 0; i < figure_count(ledger); i++)
        sums[i] += more[i];
}

static void scale_counters(const struct ledger *ledger, uint64_t *figures) {
    uint64_t counted_ns = min_u64(figures[FIGURE_COUNTED_NS], figures[FIGURE_CPU_NS]);
    figures[FIGURE_COUNTED_NS] = counted_ns;
    for (size_t i = FIGURE_FIRST_COUNTER; counted_ns && i < figure_count(ledger); i++)
        figures[i] = prorate(figures[i], figures[FIGURE_CPU_NS], counted_ns);
}

static void charge_ancestors(struct ledger *ledger, struct account *account) {
    const uint64_t *own = account->own;
    for (; account; account = account->parent) {
        add_figures(ledger, account->with_descendants, own);
        uint32_t parent = ledger->groups.list.items[account->group].parent;
        if (!account->parent && parent != NO_ID)
            account->parent = ledger_look_up(ledger, account->period, parent);
    }
}

static int compare_accounts(const void *left, const void *right) {
    const struct account *a = *(struct account *const *)left, *b = *(struct account *const *)right;
    if (a->period != b->period)
        return compare_u64(a->period, b->period);
    if (a->group <= GROUP_UNKNOWN || b->group <= GROUP_UNKNOWN)
        return compare_u64(a->group <= GROUP_UNKNOWN ? a->group + 1 : 0,
                           b->group <= GROUP_UNKNOWN ? b->group + 1 : 0);
    int order = compare_u64(b->with_descendants[FIGURE_CPU_NS], a->with_descendants[FIGURE_CPU_NS]);
    return order ? order : strcmp(a->name, b->name);
}

// An ancestor of what -G picks would show only a part of its figures.
static bool is_picked(const struct account *account, const struct account_options *options) {
    vector_for_each (cgroup, &options->tasks->cgroups)
        if (cgroup_is_within(account->name, *cgroup))
            return true;
    return !options->tasks->cgroups.count || options->grouping != BY_CGROUP;
}

static bool is_active(const struct ledger *ledger, const struct account *account) {
    for (size_t i = 0; i < figure_count(ledger); i++)
        if (i != FIGURE_BLOCKED_NS && account->with_descendants[i])
            return true;
    return false;
}

// Returns the first of those at the top.
static struct account *link_shown(struct ledger *ledger, const struct account_options *options) {
    struct account *first_top = nullptr;
    for (size_t i = ledger->accounts.count; i--;) {
        struct account *account = ledger->accounts.items[i];
        if (!is_picked(account, options) || !is_active(ledger, account))
            continue;
        if (account->parent && !is_picked(account->parent, options))
            account->parent = nullptr;
        if (account->parent && options->levels &&
            ledger->groups.list.items[account->group].depth >= options->levels)
            continue;
        struct account **first = account->parent ? &account->parent->first_child : &first_top;
        account->next_sibling = *first;
        *first = account;
    }
    return first_top;
}

static const struct account *next_in_tree(const struct account *account) {
    if (account->first_child)
        return account->first_child;
    while (account && !account->next_sibling)
        account = account->parent;
    return account ? account->next_sibling : nullptr;
}

void ledger_close(struct ledger *ledger, const struct account_options *options) {
    struct cgroup_accounts *result = ledger->result;
    for (size_t i = 0, count = ledger->accounts.count; i < count; i++) {
        const struct account *account = ledger->accounts.items[i];
        add_figures(ledger, ledger_figures(ledger, WHOLE_SPAN, account->group), account->own);
    }
    for (uint32_t group = 0; group < ledger->blocked_ns.count; group++)
        ledger_figures(ledger, WHOLE_SPAN, group)[FIGURE_BLOCKED_NS] =
            ledger->blocked_ns.items[group];
    for (size_t i = 0, count = ledger->accounts.count; i < count; i++) {
        if (result->multiplexed)
            scale_counters(ledger, ledger->accounts.items[i]->own);
        charge_ancestors(ledger, ledger->accounts.items[i]);
    }
    vector_sort(&ledger->accounts, compare_accounts);
    for (const struct account *account = link_shown(ledger, options); account;
         account = next_in_tree(account)) {
        bool is_whole = account->period == WHOLE_SPAN;
        cgroup_row_vector *rows = is_whole ? &result->rows : &result->period_rows;
        vector_push(rows, (struct cgroup_row){is_whole ? 0 : account->period,
                                              ledger->groups.list.items[account->group],
                                              !account->parent, account->own[FIGURE_CPU_NS],
                                              account->with_descendants, account->own});
    }
}
