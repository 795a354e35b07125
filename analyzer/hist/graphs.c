#include "analyzer/hist/graphs.h"

struct graphs *graphs_create(const struct hist *hist, const struct graph_options *options,
                             bool lists_paths) {
    struct graphs *graphs = allocate_zeroed(1, sizeof *graphs);
    graphs->rules =
        (struct tree_rules){options, hist->catalog, label_frames(hist->catalog, options->by_line)};
    graphs->hist = hist;
    graphs->lists_paths = lists_paths;
    return graphs;
}

void graphs_destroy(struct graphs *graphs) {
    if (!graphs)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(graphs->storage); i++)
        arena_deinit(&graphs->storage[i]);
    free((void *)graphs->rules.labels);
    free(graphs);
}

struct error *build_entry_graph(struct hist_entry *entry, const struct hist_table *table,
                                void *argument, unsigned worker) {
    struct graphs *graphs = argument;
    struct arena *storage = &graphs->storage[worker];
    AUTO_VECTOR chain_vector chains = {};
    hist_entry_chains(graphs->hist, entry, &chains);
    struct entry_graph graph = {call_tree_build(&graphs->rules, &chains, table->whole, storage)};
    if (graphs->lists_paths) {
        AUTO_VECTOR call_path_vector paths = {};
        call_tree_list_paths(&graphs->rules, graph.root, &paths);
        graph.paths = arena_copy(storage, paths.items, paths.count * sizeof *paths.items);
        graph.path_count = paths.count;
    }
    entry->details = arena_copy(storage, &graph, sizeof graph);
    return nullptr;
}
