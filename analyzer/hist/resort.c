// Orders hist entries for output, and does the costly work on those that will be shown.
#include "analyzer/hist/hist.h"

struct resort {
    struct hist_table *table;
    resort_callback *callback;
    void *argument;
};

static int compare_entries(const void *left, const void *right, void *argument) {
    const struct hist *hist = argument;
    const struct sort_keys *keys = &hist->options.keys;
    const struct hist_entry *a = left, *b = right;
    // A table that is split by time reads in time order.
    int order = keys->count && keys->items[0]->kind == KEY_TIME
                    ? compare_u64(a->values[0], b->values[0])
                    : 0;
    if (!order)
        order = compare_u64(hist_entry_weight(hist, b), hist_entry_weight(hist, a));
    if (!order) // Of equal inclusive weights, a caller has less of its own, and comes first.
        order = compare_u64(a->self.weight, b->self.weight);
    for (size_t i = 0; !order && i < keys->count; i++)
        order = sort_key_compare(keys->items[i], hist->catalog, a->values[i], b->values[i]);
    return order;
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
        progress_begin(hist->workers->progress, "Sorting entries", 0);
        qsort_r(table->entries.items, table->entries.count, sizeof *table->entries.items,
                compare_entries, hist);
        if (hist->options.most_entries)
            table->entries.count = min_u64(table->entries.count, hist->options.most_entries);
        if (callback)
            RETURN_IF_ERROR(workers_run(hist->workers, phase, table->entries.count, call_back,
                                        &(struct resort){table, callback, argument}));
    }
    return NULL;
}
