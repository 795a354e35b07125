#include "analyzer/accounts/blame.h"

void blame_init(struct blame *blame, const struct history *history, enum grouping grouping) {
    *blame = (struct blame){.suspects = interner_create(0)};
    groups_init(&blame->groups, history, grouping);
}

void blame_deinit(struct blame *blame) {
    groups_deinit(&blame->groups);
    interner_destroy(blame->suspects);
    vector_for_each (grievance, &blame->grievances)
        map_deinit(&grievance->ns_by_suspect);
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

struct ranked {
    const struct grievance *grievance;
    const char *victim;
    uint64_t wait_ns;
};

static int compare_victims(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    int order = compare_u64(a->grievance->period, b->grievance->period);
    order = order ? order : compare_u64(b->wait_ns, a->wait_ns);
    return order ? order : strcmp(a->victim, b->victim);
}

static void list_culprits(const struct blame *blame, const struct ranked *ranked,
                          struct neighbours *neighbours) {
    static const char *const kind_names[] = {[CULPRIT_SELF] = "[self]",
                                             [CULPRIT_THROTTLED] = "[throttled]",
                                             [CULPRIT_UNDETERMINED] = "[undetermined]",
                                             [CULPRIT_IDLE] = "[idle]",
                                             [CULPRIT_UNKNOWN] = "[unknown]"};
    const struct catalog *catalog = blame->groups.history->catalog;
    const struct group *groups = blame->groups.list.items;
    const struct grievance *grievance = ranked->grievance;
    size_t first = neighbours->rows.count;
    map_for_each (slot, &grievance->ns_by_suspect) {
        const struct suspect *suspect = blame_suspect(blame, (uint32_t)slot->key);
        bool is_self = suspect->kind == CULPRIT_NEIGHBOUR && suspect->group == grievance->victim;
        enum culprit_kind kind = is_self ? CULPRIT_SELF : suspect->kind;
        struct group culprit = groups[suspect->group], victim = groups[grievance->victim];
        if (kind != CULPRIT_NEIGHBOUR)
            culprit.name = culprit.label = catalog_add_name(catalog, kind_names[kind]);
        vector_push(&neighbours->rows,
                    (struct neighbour_row){grievance->period, victim.name, kind, culprit.name,
                                           victim.label, culprit.label, suspect->comm, suspect->pid,
                                           suspect->tid, suspect->cpu, slot->value,
                                           ranked->wait_ns});
    }
    if (neighbours->rows.count > first)
        qsort_r(neighbours->rows.items + first, neighbours->rows.count - first,
                sizeof(struct neighbour_row), compare_culprits, (void *)catalog);
}

void blame_list_rows(const struct blame *blame, struct neighbours *neighbours) {
    AUTO_VECTOR VECTOR(struct ranked) victims = {0};
    vector_for_each (grievance, &blame->grievances) {
        struct ranked ranked = {grievance,
                                catalog_name(blame->groups.history->catalog,
                                             blame->groups.list.items[grievance->victim].name)};
        map_for_each (slot, &grievance->ns_by_suspect)
            ranked.wait_ns += slot->value;
        vector_push(&victims, ranked);
    }
    vector_sort(&victims, compare_victims);
    vector_for_each (ranked, &victims)
        list_culprits(blame, ranked, neighbours);
}
