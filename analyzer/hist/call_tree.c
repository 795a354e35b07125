#include "analyzer/hist/call_tree.h"

#define FIRST_STEP 16
#define ENDS_HERE 0 // In place of a label plus one.

struct builder {
    const struct tree_rules *rules;
    const struct chain *chains;
    uint64_t total;
    struct arena *nodes;
};

// The chains that go on with one label.
struct branch {
    struct keyed *places;
    size_t count;
    struct share share;
};

name_id *label_frames(const struct catalog *catalog, bool by_line) {
    size_t count = interner_count(catalog->frames);
    name_id *labels = allocate_zeroed(count, sizeof *labels);
    for (frame_id id = 0; id < count; id++) {
        const struct frame *frame = catalog_frame(catalog, id);
        labels[id] = frame->symbol;
        if (by_line && frame->line)
            labels[id] = catalog_format_name(catalog, "%s %s", catalog_name(catalog, frame->symbol),
                                             catalog_name(catalog, frame->srcline));
    }
    return labels;
}

static size_t common_length_within(const struct chain *chains, const struct keyed *places,
                                   size_t count, size_t known, size_t common,
                                   const name_id *labels) {
    const struct chain *model = &chains[places[0].value];
    for (size_t i = 1; i < count && common > known; i++) {
        const struct chain *chain = &chains[places[i].value];
        size_t limit = min_u64(common, chain->length);
        for (common = known; common < limit; common++)
            if (labels[chain_frame(chain, common)] != labels[chain_frame(model, common)])
                break;
    }
    return common;
}

// In growing steps, or deep chains would be compared to their ends before one that leaves early.
size_t chains_common_length(const struct chain *chains, const struct keyed *places, size_t count,
                            size_t known, const name_id *labels) {
    size_t longest = chains[places[0].value].length;
    for (size_t step = FIRST_STEP;; step *= 2) {
        size_t limit = min_u64(known + step, longest);
        known = common_length_within(chains, places, count, known, limit, labels);
        if (known < limit || limit == longest)
            return known;
    }
}

static struct branch take_branch(const struct builder *builder, struct keyed *places, size_t left) {
    struct branch branch = {places};
    for (; branch.count < left && places[branch.count].key == places->key; branch.count++) {
        const struct chain *chain = &builder->chains[places[branch.count].value];
        amount_add(&branch.share.all, chain->amount);
        if (chain->is_self)
            amount_add(&branch.share.self, chain->amount);
    }
    return branch;
}

static int compare_branches(const void *left, const void *right, void *catalog) {
    const struct branch *a = left, *b = right;
    int order = compare_u64(b->share.all.weight, a->share.all.weight);
    return order ? order
                 : strcmp(catalog_name(catalog, (name_id)a->places->key - 1),
                          catalog_name(catalog, (name_id)b->places->key - 1));
}

static uint64_t whole_of_children(const struct builder *builder, const struct call_node *node) {
    if (builder->rules->options->mode != GRAPH_FRACTAL)
        return builder->total;
    return node->chain.amount.weight - (node->has_figure ? node->ended.all.weight : 0);
}

static void hide(struct call_node *node, const struct branch *branch) {
    amount_add(&node->unshown.all, branch->share.all);
    amount_add(&node->unshown.self, branch->share.self);
}

static void build_children(const struct builder *builder, struct call_node *node,
                           struct keyed *places, size_t count);

static void build_node(const struct builder *builder, const struct call_node *parent,
                       const struct branch *branch, struct call_node *node) {
    size_t depth = parent->chain.length;
    node->chain = builder->chains[branch->places->value];
    node->chain.amount = branch->share.all;
    node->chain.length = (uint32_t)chains_common_length(
        builder->chains, branch->places, branch->count, depth + 1, builder->rules->labels);
    node->own_frames = node->chain.length - (uint32_t)depth;
    node->has_figure = depth || branch->share.all.weight != parent->chain.amount.weight;
    build_children(builder, node, branch->places, branch->count);
}

static void build_children(const struct builder *builder, struct call_node *node,
                           struct keyed *places, size_t count) {
    const struct graph_options *options = builder->rules->options;
    size_t depth = node->chain.length;
    for (size_t i = 0; i < count; i++) {
        const struct chain *chain = &builder->chains[places[i].value];
        places[i].key = chain->length > depth
                            ? (uint64_t)builder->rules->labels[chain_frame(chain, depth)] + 1
                            : ENDS_HERE;
    }
    sort_keyed(places, count);

    AUTO_VECTOR VECTOR(struct branch) shown = {};
    node->whole = whole_of_children(builder, node);
    for (size_t next = 0; next < count;) {
        struct branch branch = take_branch(builder, places + next, count - next);
        next += branch.count;
        if (branch.places->key == ENDS_HERE) {
            node->ended = branch.share;
            node->whole = whole_of_children(builder, node);
            hide(node, &branch);
        } else if (threshold_admits(options->threshold, branch.share.all.weight, node->whole)) {
            vector_push(&shown, branch);
        } else {
            hide(node, &branch);
        }
    }
    if (!shown.count)
        return;
    qsort_r(shown.items, shown.count, sizeof *shown.items, compare_branches,
            (void *)builder->rules->catalog);
    while (options->most_branches && shown.count > options->most_branches)
        hide(node, &shown.items[--shown.count]);
    node->child_count = shown.count;
    node->children = arena_allocate(builder->nodes, shown.count * sizeof *node->children);
    for (size_t i = 0; i < shown.count; i++)
        build_node(builder, node, &shown.items[i], &node->children[i]);
}

const struct call_node *call_tree_build(const struct tree_rules *rules, const chain_vector *chains,
                                        uint64_t total, struct arena *nodes) {
    struct call_node *root = arena_allocate(nodes, sizeof *root);
    AUTO_FREE struct keyed *places = reallocate(nullptr, chains->count, sizeof *places);
    for (size_t i = 0; i < chains->count; i++) {
        places[i].value = i;
        amount_add(&root->chain.amount, chains->items[i].amount);
    }
    build_children(&(struct builder){rules, chains->items, total, nodes}, root, places,
                   chains->count);
    return root;
}

struct amount call_node_remainder(const struct call_node *node) {
    struct amount outside = node->has_figure ? node->ended.all : (struct amount){};
    if (!node->child_count)
        return (struct amount){};
    return (struct amount){node->unshown.all.weight - outside.weight,
                           node->unshown.all.samples - outside.samples};
}

static void list_paths(const struct graph_options *options, const struct call_node *node,
                       call_path_vector *paths) {
    bool flat = graph_is_flat(options);
    const struct share *share = flat ? &node->ended : &node->unshown;
    if (share->all.weight &&
        (!flat || threshold_admits(options->threshold, share->all.weight, node->whole)))
        vector_push(paths, (struct call_path){node, share});
    for (size_t i = 0; i < node->child_count; i++)
        list_paths(options, &node->children[i], paths);
}

// Equal weights keep the order of the tree, which does not depend on timing.
void call_tree_list_paths(const struct tree_rules *rules, const struct call_node *root,
                          call_path_vector *paths) {
    AUTO_VECTOR call_path_vector found = {};
    list_paths(rules->options, root, &found);
    AUTO_FREE struct keyed *order = reallocate(nullptr, found.count, sizeof *order);
    for (size_t i = 0; i < found.count; i++)
        order[i] = (struct keyed){UINT64_MAX - found.items[i].share->all.weight, i};
    sort_keyed(order, found.count);
    vector_reserve(paths, paths->count + found.count);
    for (size_t i = 0; i < found.count; i++)
        vector_push(paths, found.items[order[i].value]);
}

void chains_prune(const struct tree_rules *rules, uint64_t total, chain_vector *chains) {
    struct graph_options options = *rules->options;
    if (options.mode == GRAPH_NONE)
        return;
    if (graph_is_flat(&options))
        options.mode = GRAPH_ABSOLUTE;
    struct tree_rules as_tree = {&options, rules->catalog, rules->labels};
    CLEANUP(arena_deinit) struct arena nodes = {};
    AUTO_VECTOR call_path_vector paths = {};
    call_tree_list_paths(&as_tree, call_tree_build(&as_tree, chains, total, &nodes), &paths);
    chains->count = 0;
    vector_for_each (path, &paths) {
        vector_push(chains, path->node->chain);
        vector_last(chains)->amount = path->share->all;
    }
}
