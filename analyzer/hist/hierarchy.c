#include "analyzer/hist/hierarchy.h"

struct listing {
    const struct hist *hist;
    const struct hist_table *table;
    struct threshold limit;
    hierarchy_row_vector *rows;
};

struct group {
    struct hierarchy_row row;
    struct keyed *places;
    size_t count;
};

static int compare_groups(const void *left, const void *right, void *argument) {
    const struct hist *hist = argument;
    const struct group *a = left, *b = right;
    const struct sort_key *key = hist->options.keys.items[a->row.level];
    int order = key->kind == KEY_TIME ? 0 : compare_u64(b->row.amount.weight, a->row.amount.weight);
    return order ? order
                 : sort_key_compare(key, hist->catalog, a->row.entry->values[a->row.level],
                                    b->row.entry->values[a->row.level]);
}

static void list_level(const struct listing *listing, struct keyed *places, size_t count,
                       size_t level) {
    if (!count || level == listing->hist->options.keys.count)
        return;
    const struct hist_entry *entries = listing->table->entries.items;
    for (size_t i = 0; i < count; i++)
        places[i].key = entries[places[i].value].values[level];
    sort_keyed(places, count);
    AUTO_VECTOR VECTOR(struct group) groups = {};
    for (size_t i = 0; i < count; i++) {
        const struct hist_entry *entry = &entries[places[i].value];
        if (!i || places[i].key != places[i - 1].key)
            vector_push(&groups, (struct group){{level, .entry = entry}, &places[i]});
        amount_add(&vector_last(&groups)->row.amount, entry->self);
        vector_last(&groups)->count++;
    }
    qsort_r(groups.items, groups.count, sizeof *groups.items, compare_groups,
            (void *)listing->hist);
    vector_for_each (group, &groups) {
        if (!threshold_admits(listing->limit, group->row.amount.weight, listing->table->whole))
            continue;
        vector_push(listing->rows, group->row);
        list_level(listing, group->places, group->count, level + 1);
    }
}

void list_hierarchy(const struct hist *hist, const struct hist_table *table, struct threshold limit,
                    hierarchy_row_vector *rows) {
    AUTO_FREE struct keyed *places = reallocate(nullptr, table->entries.count, sizeof *places);
    for (size_t i = 0; i < table->entries.count; i++)
        places[i].value = i;
    list_level(&(struct listing){hist, table, limit, rows}, places, table->entries.count, 0);
}
