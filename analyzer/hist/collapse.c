// Gathers what the workers have added up into one table of entries for each event.
#include "analyzer/hist/counts.h"

static void merge_totals(struct hist *hist, const struct worker_counts *counts) {
    for (size_t i = 0; i < counts->totals.count; i++) {
        amount_add(&hist->tables.items[i].all, counts->totals.items[i].all);
        amount_add(&hist->tables.items[i].kept, counts->totals.items[i].kept);
        amount_add(&hist->tables.items[i].idle, counts->totals.items[i].idle);
    }
    flaw_counter_merge(&counts->flaws, &hist->flaws);
}

static struct error *settle_worker(void *argument, size_t index, unsigned) {
    struct hist_counts *counts = argument;
    worker_counts_settle(&counts->workers[index], counts->entries);
    return nullptr;
}

static void merge_entry(struct hist *hist, uint32_t id) {
    const uint64_t *key = (const uint64_t *)interned_key(hist->counts->entries, id).bytes;
    const struct entry_sums *sums = interned_payload(hist->counts->entries, id);
    struct hist_entry entry = {
        key + 1, {sums->weight, sums->samples}, sums->children, sums->places, id};
    struct hist_table *table =
        &hist->tables.items[map_get(&hist->counts->table_by_event, key[0]) - 1];
    if (threshold_admits(hist->options.limit, hist_entry_weight(hist, &entry), table->whole))
        vector_push(&table->entries, entry);
}

static void gather_links(struct hist *hist) {
    struct hist_counts *counts = hist->counts;
    size_t entries = interner_count(counts->entries);
    size_t *ends = counts->first_link = allocate_zeroed(entries + 1, sizeof *ends);
    for (unsigned i = 0; i < hist->workers->count; i++)
        vector_for_each (link, &counts->workers[i].links)
            ends[link->entry]++;
    for (size_t entry = 1; entry <= entries; entry++)
        ends[entry] += ends[entry - 1];
    // Filling each entry's links from the back turns its end into its start.
    counts->links = reallocate(nullptr, ends[entries], sizeof *counts->links);
    for (unsigned i = 0; i < hist->workers->count; i++) {
        vector_for_each (link, &counts->workers[i].links)
            counts->links[--ends[link->entry]] = pair_key(link->path, link->position);
        worker_counts_deinit(&counts->workers[i]);
    }
}

void hist_collapse(struct hist *hist) {
    error_destroy(workers_run(hist->workers, "Collapsing entries", hist->workers->count,
                              settle_worker, hist->counts));
    for (unsigned i = 0; i < hist->workers->count; i++)
        merge_totals(hist, &hist->counts->workers[i]);
    vector_for_each (table, &hist->tables)
        table->whole = hist->options.relative ? table->kept.weight : table->all.weight;
    uint32_t count = interner_count(hist->counts->entries);
    if (hist->tables.count == 1) {
        vector_reserve(&hist->tables.items->entries, count);
        prefer_huge_pages(hist->tables.items->entries.items, count * sizeof(struct hist_entry));
    }
    for (uint32_t id = 0; id < count; id++)
        merge_entry(hist, id);
    gather_links(hist);
}

uint32_t hist_entry_id_limit(const struct hist *hist) {
    return interner_count(hist->counts->entries);
}

void hist_entry_chains(const struct hist *hist, const struct hist_entry *entry,
                       chain_vector *chains) {
    const struct hist_counts *counts = hist->counts;
    size_t first = counts->first_link[entry->id];
    chains->count = counts->first_link[entry->id + 1] - first;
    vector_reserve(chains, chains->count);
    for (size_t i = 0; i < chains->count; i++) {
        uint32_t path = (uint32_t)(counts->links[first + i] >> 32);
        uint32_t position = (uint32_t)counts->links[first + i];
        struct span key = interned_key(counts->paths, path);
        const frame_id *frames = (const frame_id *)key.bytes + 1;
        uint32_t depth = (uint32_t)(key.size / sizeof *frames) - 1;
        const struct path_amount *amount = interned_payload(counts->paths, path);
        struct chain chain = {frames + position,
                              depth - position,
                              1,
                              position == 0,
                              {amount->weight, amount->samples}};
        if (hist->options.paths_from_root) {
            chain.length = position ? position + 1 : depth;
            chain.first = frames + chain.length - 1;
            chain.step = -1;
        }
        chains->items[i] = chain;
    }
}
