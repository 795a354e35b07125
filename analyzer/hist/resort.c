// Orders hist entries for output, and does the costly work on those that will be shown.
#include "analyzer/hist/hist.h"
#include "src/sort.h"

struct resort {
    struct hist_table *table;
    resort_callback *callback;
    void *argument;
};

// A table's entries, by their place in it, in the order that they have so far.
struct ordering {
    const struct hist *hist;
    const struct hist_table *table;
    struct keyed *order;
    uint32_t *ranks[MAX_SORT_KEYS]; // For each key whose values are names.
};

static struct error *rank_names(void *argument, size_t key, unsigned) {
    struct ordering *ordering = argument;
    if (ordering->hist->options.keys.items[key]->kind != KEY_NAME)
        return nullptr;
    CLEANUP(map_deinit) struct map places = {}; // In `texts`, plus one.
    AUTO_VECTOR VECTOR(const char *) texts = {};
    size_t count = ordering->table->entries.count;
    uint32_t *ranks = ordering->ranks[key] = reallocate(nullptr, count, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        name_id name = (name_id)ordering->table->entries.items[i].values[key];
        if (!(ranks[i] = (uint32_t)map_get(&places, name))) {
            vector_push(&texts, catalog_name(ordering->hist->catalog, name));
            map_set(&places, name, ranks[i] = (uint32_t)texts.count);
        }
    }
    AUTO_FREE uint32_t *by_place = reallocate(nullptr, texts.count, sizeof *by_place);
    rank_texts(texts.items, texts.count, by_place);
    for (size_t i = 0; i < count; i++)
        ranks[i] = by_place[ranks[i] - 1];
    return nullptr;
}

// What orders entries besides their sort keys, which count from 0.
enum {
    BY_OWN_WEIGHT = -1, // Of equal inclusive weights, the caller comes first.
    BY_WEIGHT = -2,
};

static void sort_by(const struct ordering *ordering, int criterion) {
    size_t count = ordering->table->entries.count;
    for (struct keyed *item = ordering->order; item < ordering->order + count; item++) {
        const struct hist_entry *entry = &ordering->table->entries.items[item->value];
        item->key = criterion == BY_WEIGHT       ? ~hist_entry_weight(ordering->hist, entry)
                    : criterion == BY_OWN_WEIGHT ? entry->self.weight
                    : ordering->ranks[criterion] ? ordering->ranks[criterion][item->value]
                                                 : entry->values[criterion];
    }
    sort_keyed(ordering->order, count);
}

// Each sort is stable, so what matters least goes first. Keys order as by sort_key_compare.
static void sort_table(const struct hist *hist, struct hist_table *table) {
    const struct sort_keys *keys = &hist->options.keys;
    size_t count = table->entries.count;
    AUTO_FREE struct keyed *order = reallocate(nullptr, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i].value = i;
    struct ordering ordering = {hist, table, order};
    error_destroy(
        workers_run(hist->workers, "Sorting entries", keys->count, rank_names, &ordering));
    for (int criterion = (int)keys->count - 1; criterion >= BY_WEIGHT; criterion--)
        sort_by(&ordering, criterion);
    // A table that is split by time reads in time order.
    if (keys->count && keys->items[0]->kind == KEY_TIME)
        sort_by(&ordering, 0);
    for (size_t i = 0; i < keys->count; i++)
        free(ordering.ranks[i]);

    if (hist->options.most_entries)
        count = min_u64(count, hist->options.most_entries);
    struct hist_entry *sorted = reallocate(nullptr, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = table->entries.items[order[i].value];
    free(table->entries.items);
    table->entries.items = sorted;
    table->entries.count = table->entries.capacity = count;
}

static struct error *call_back(void *argument, size_t entry, unsigned worker) {
    const struct resort *resort = argument;
    return resort->callback(&resort->table->entries.items[entry], resort->table, resort->argument,
                            worker);
}

struct error *hist_resort(struct hist *hist, const char *phase, resort_callback *callback,
                          void *argument) {
    vector_for_each (table, &hist->tables) {
        if (!table->entries.count)
            continue;
        sort_table(hist, table);
        if (callback)
            RETURN_IF_ERROR(workers_run(hist->workers, phase, table->entries.count, call_back,
                                        &(struct resort){table, callback, argument}));
    }
    return nullptr;
}
