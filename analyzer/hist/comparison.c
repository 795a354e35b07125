#include "analyzer/hist/comparison.h"

#include <math.h>

#include "analyzer/hist/chance.h"
#include "analyzer/hist/jit_name.h"

#define FALSE_FINDINGS 0.01

static void add_side(struct comparison *comparison, enum side side) {
    const struct hist *hist = comparison->sides[side].hist;
    size_t size = hist->options.keys.count * sizeof(uint64_t);
    int dso = sort_keys_find(&hist->options.keys, "dso");
    vector_for_each (entry, &comparison->sides[side].table->entries) {
        uint64_t values[MAX_SORT_KEYS];
        memcpy(values, entry->values, size);
        if (dso >= 0)
            values[dso] = dso_in_any_process(hist->catalog, (name_id)values[dso]);
        uint32_t id = intern(comparison->keys, values, size, nullptr);
        vector_cover(&comparison->changes, id);
        struct change *change = &comparison->changes.items[id];
        change->values = (const uint64_t *)interned_key(comparison->keys, id).bytes;
        change->weights[side] += hist_entry_weight(hist, entry);
        amount_add(&change->self[side], entry->self);
    }
}

static double mean_weight(struct amount amount) {
    return amount.samples ? (double)amount.weight / (double)amount.samples : 0;
}

// Periods vary where the kernel holds a frequency. Counting in the larger of the entry's and the
// table's mean period errs on the side of fewer samples, and so of more noise.
static struct proportion in_samples(const struct comparison *comparison,
                                    const struct change *change, enum side side) {
    const struct compared_table *compared = &comparison->sides[side];
    const struct hist_table *table = compared->table;
    double period = compared->resolution
                        ? (double)compared->resolution
                        : fmax(1, fmax(mean_weight(table->kept), mean_weight(change->self[side])));
    return (struct proportion){round((double)change->weights[side] / period),
                               round((double)table->whole / period)};
}

static double share_of(const struct comparison *comparison, const struct change *change,
                       enum side side) {
    uint64_t whole = comparison->sides[side].table->whole;
    return whole ? (double)change->weights[side] / (double)whole : 0;
}

static void judge_changes(struct comparison *comparison) {
    AUTO_FREE double *chances = reallocate(nullptr, comparison->changes.count, sizeof *chances);
    vector_for_each (change, &comparison->changes) {
        change->delta_percent =
            100 * (share_of(comparison, change, AFTER) - share_of(comparison, change, BEFORE));
        change->chance = chance_of_difference(in_samples(comparison, change, BEFORE),
                                              in_samples(comparison, change, AFTER));
        chances[change - comparison->changes.items] = change->chance;
        for (enum side side = 0; side < SIDE_COUNT; side++)
            if (change->weights[BEFORE] && change->weights[AFTER])
                comparison->matched[side] += change->self[side].weight;
    }
    double telling = highest_telling_chance(chances, comparison->changes.count, FALSE_FINDINGS);
    vector_for_each (change, &comparison->changes)
        change->is_noise = change->chance > telling;
}

static void drop_light_changes(struct comparison *comparison, struct threshold limit) {
    const struct compared_table *sides = comparison->sides;
    size_t kept = 0;
    vector_for_each (change, &comparison->changes) {
        bool admitted = false;
        for (enum side side = 0; side < SIDE_COUNT; side++)
            admitted |= change->weights[side] &&
                        threshold_admits(limit, change->weights[side], sides[side].table->whole);
        if (admitted)
            comparison->changes.items[kept++] = *change;
    }
    comparison->changes.count = kept;
}

static int compare_changes(const void *left, const void *right, void *argument) {
    const struct hist *hist = argument;
    const struct change *a = left, *b = right;
    double first = fabs(a->delta_percent), second = fabs(b->delta_percent);
    int order = (first < second) - (first > second);
    if (!order)
        order = compare_u64(b->weights[AFTER], a->weights[AFTER]);
    for (size_t i = 0; !order && i < hist->options.keys.count; i++)
        order = sort_key_compare(hist->options.keys.items[i], hist->catalog, a->values[i],
                                 b->values[i]);
    return order;
}

void comparison_init(struct comparison *comparison, const struct compared_table sides[SIDE_COUNT],
                     struct threshold limit) {
    *comparison = (struct comparison){{sides[BEFORE], sides[AFTER]}, .keys = interner_create(0)};
    progress_begin(sides->hist->workers->progress, "Comparing entries", 0);
    add_side(comparison, BEFORE);
    add_side(comparison, AFTER);
    if (!comparison->changes.count)
        return;
    judge_changes(comparison);
    drop_light_changes(comparison, limit);
    qsort_r(comparison->changes.items, comparison->changes.count, sizeof(struct change),
            compare_changes, (void *)sides->hist);
}

void comparison_deinit(struct comparison *comparison) {
    vector_deinit(&comparison->changes);
    interner_destroy(comparison->keys);
}
