#include "analyzer/accounts/blame.h"

void blame_init(struct blame *blame, const struct history *history, enum grouping grouping) {
    *blame = (struct blame){.suspects = interner_create(0)};
    groups_init(&blame->groups, history, grouping);
}

void blame_deinit(struct blame *blame) {
    groups_deinit(&blame->groups);
    interner_destroy(blame->suspects);
    vector_for_each (grievance, &blame->grievances)
        tally_deinit(&grievance->ns_by_suspect);
    vector_deinit(&blame->grievances);
    map_deinit(&blame->by_place);
}

static int compare_names(const struct catalog *catalog, name_id a, name_id b) {
    return a == b ? 0 : strcmp(catalog_name(catalog, a), catalog_name(catalog, b));
}

static int compare_culprits(const void *left, const void *right, void *catalog) {
    const struct neighbour_row *a = left, *b = right;
    int order = compare_u64(b->wait_ns, a->wait_ns);
    order = order ? order : compare_names(catalog, a->culprit, b->culprit);
    order = order ? order : compare_names(catalog, a->comm, b->comm);
    order = order ? order : compare_u64(pair_key(a->pid, a->tid), pair_key(b->pid, b->tid));
    return order ? order : compare_u64(a->cpu, b->cpu);
}

static int compare_victims(const void *left, const void *right, void *argument) {
    const struct grievance *a = left, *b = right;
    const struct groups *groups = argument;
    int order = compare_u64(a->period, b->period);
    order = order ? order : compare_u64(b->wait_ns, a->wait_ns);
    return order ? order
                 : compare_names(groups->history->catalog, groups->list.items[a->victim].name,
                                 groups->list.items[b->victim].name);
}

static enum culprit_kind kind_of(const struct suspect *suspect, const struct grievance *grievance) {
    bool is_self = suspect->kind == CULPRIT_NEIGHBOUR && suspect->group == grievance->victim;
    return is_self ? CULPRIT_SELF : suspect->kind;
}

void blame_close(struct blame *blame) {
    vector_for_each (grievance, &blame->grievances) {
        tally_for_each (sum, &grievance->ns_by_suspect) {
            grievance->wait_ns += sum->ns;
            blame->kinds |= 1u << kind_of(blame_suspect(blame, sum->id), grievance);
        }
    }
    map_deinit(&blame->by_place);
    if (blame->grievances.count)
        qsort_r(blame->grievances.items, blame->grievances.count, sizeof(struct grievance),
                compare_victims, &blame->groups);
}

void blame_list_rows(const struct blame *blame, const struct grievance *grievance,
                     neighbour_row_vector *rows) {
    static const char *const kind_names[] = {[CULPRIT_SELF] = "[self]",
                                             [CULPRIT_THROTTLED] = "[throttled]",
                                             [CULPRIT_UNDETERMINED] = "[undetermined]",
                                             [CULPRIT_IDLE] = "[idle]",
                                             [CULPRIT_UNKNOWN] = "[unknown]"};
    const struct catalog *catalog = blame->groups.history->catalog;
    const struct group *groups = blame->groups.list.items;
    rows->count = 0;
    tally_for_each (sum, &grievance->ns_by_suspect) {
        const struct suspect *suspect = blame_suspect(blame, sum->id);
        enum culprit_kind kind = kind_of(suspect, grievance);
        struct group culprit = groups[suspect->group], victim = groups[grievance->victim];
        if (kind != CULPRIT_NEIGHBOUR)
            culprit.name = culprit.label = catalog_add_name(catalog, kind_names[kind]);
        vector_push(rows, (struct neighbour_row){grievance->period, victim.name, kind, culprit.name,
                                                 victim.label, culprit.label, suspect->comm,
                                                 suspect->pid, suspect->tid, suspect->cpu, sum->ns,
                                                 grievance->wait_ns});
    }
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare_culprits, (void *)catalog);
}
