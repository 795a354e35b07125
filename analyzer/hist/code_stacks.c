#include "analyzer/hist/code_stacks.h"

#include "analyzer/hist/jit_name.h"

struct sorting {
    const struct code_stacks *stacks;
    struct tree_rules pruning;
};

static void place_frames(struct code_stacks *stacks, size_t count) {
    const struct catalog *catalog = stacks->hist->catalog;
    CLEANUP(map_deinit) struct map names_by_binary = {};
    stacks->places = arena_allocate(&stacks->storage, count * sizeof *stacks->places);
    for (frame_id id = 0; id < count; id++) {
        const struct frame *frame = catalog_frame(catalog, id);
        struct binary *binary = frame->binary;
        struct code_place *place = &stacks->places[id];
        place->dso = dso_in_any_process(catalog, frame->dso);
        if (!binary)
            continue;
        uint64_t names = map_get(&names_by_binary, (uintptr_t)binary);
        if (!names) {
            const char *path = binary_is_jit(binary) ? ANY_JIT_NAME : binary_path(binary);
            names = pair_key(catalog_add_name(catalog, *path ? path : binary_name(binary)),
                             catalog_add_name(catalog, binary_build_id(binary)));
            map_set(&names_by_binary, (uintptr_t)binary, names);
        }
        bool in_file = !binary_is_jit(binary) && !(frame->flags & FRAME_IN_KERNEL);
        *place = (struct code_place){place->dso, (name_id)(names >> 32), (name_id)names,
                                     in_file ? frame->offset : 0};
    }
}

static int compare_frames(const void *left, const void *right, void *argument) {
    const struct code_stacks *stacks = argument;
    const struct catalog *catalog = stacks->hist->catalog;
    frame_id first = *(const frame_id *)left, second = *(const frame_id *)right;
    const struct code_place *here = &stacks->places[first], *there = &stacks->places[second];
    if (here->offset != there->offset)
        return compare_u64(here->offset, there->offset);
    const struct frame *a = catalog_frame(catalog, first), *b = catalog_frame(catalog, second);
    const name_id names[][2] = {{a->symbol, b->symbol},
                                {here->dso, there->dso},
                                {here->path, there->path},
                                {here->build_id, there->build_id},
                                {a->source_path, b->source_path}};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (names[i][0] != names[i][1])
            return strcmp(catalog_name(catalog, names[i][0]), catalog_name(catalog, names[i][1]));
    return a->line != b->line ? compare_u64(a->line, b->line) : compare_u64(a->flags, b->flags);
}

static void rank_frames(struct code_stacks *stacks, size_t count) {
    AUTO_FREE frame_id *frames = reallocate(nullptr, count, sizeof *frames);
    for (frame_id id = 0; id < count; id++)
        frames[id] = id;
    qsort_r(frames, count, sizeof *frames, compare_frames, stacks);
    for (size_t i = 0; i < ARRAY_SIZE(stacks->ranks.of); i++)
        stacks->ranks.of[i] = arena_allocate(&stacks->storage, count * sizeof(uint32_t));
    uint32_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        distinct += !i || compare_frames(&frames[i - 1], &frames[i], stacks) != 0;
        stacks->ranks.of[false][frames[i]] = 2 * distinct - 1;
        stacks->ranks.of[true][frames[i]] = 2 * distinct;
    }
}

static struct error *sort_entry(struct hist_entry *entry, const struct hist_table *table,
                                void *argument, unsigned) {
    const struct sorting *sorting = argument;
    const struct code_stacks *stacks = sorting->stacks;
    if (table != stacks->table)
        return nullptr;
    AUTO_VECTOR chain_vector chains = {};
    hist_entry_chains(stacks->hist, entry, &chains);
    if (sorting->pruning.options->mode != GRAPH_NONE) {
        // Pruning merges frames by name and keeps the first, which must not depend on timing.
        AUTO_VECTOR chain_vector unsorted = chains;
        chains = (chain_vector){};
        chains_sort(&stacks->ranks, &unsorted, &chains);
        chains_prune(&sorting->pruning, table->whole, &chains);
    }
    chains_sort(&stacks->ranks, &chains, &stacks->by_entry.items[entry - table->entries.items]);
    return nullptr;
}

struct error *code_stacks_init(struct code_stacks *stacks, struct hist *hist,
                               const struct hist_table *table,
                               const struct graph_options *pruning) {
    *stacks = (struct code_stacks){hist, table};
    if (!table->entries.count)
        return nullptr;
    progress_begin(hist->workers->progress, "Sorting names", 0);
    place_frames(stacks, interner_count(hist->catalog->frames));
    rank_frames(stacks, interner_count(hist->catalog->frames));
    vector_cover(&stacks->by_entry, table->entries.count - 1);
    AUTO_FREE name_id *labels = label_frames(hist->catalog, false);
    return hist_resort(hist, "Sorting stacks", sort_entry,
                       &(struct sorting){stacks, {pruning, hist->catalog, labels}});
}

void code_stacks_deinit(struct code_stacks *stacks) {
    vector_for_each (chains, &stacks->by_entry)
        vector_deinit(chains);
    vector_deinit(&stacks->by_entry);
    arena_deinit(&stacks->storage);
}
