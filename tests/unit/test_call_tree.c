#include "tests/support/testing.h"

#include "analyzer/hist/call_tree.h"

#define LABELS 3
#define DEEPEST 5
#define MOST_CHAINS 24

struct forest {
    frame_id frames[MOST_CHAINS][DEEPEST];
    chain_vector chains;
    uint64_t total;
    struct graph_options options;
    uint64_t percent; // The threshold, in hundredths of a percent.
};

static void grow_forest(struct forest *forest, uint64_t *seed) {
    forest->chains.count = 0;
    forest->total = random_below(seed, 2) * random_below(seed, 50);
    size_t count = 1 + random_below(seed, MOST_CHAINS);
    size_t common = random_below(seed, 3);
    // Huge weights would overflow 64-bit products, and lose their last digits as doubles.
    uint64_t scale = random_below(seed, 4) ? 1 : UINT64_C(1) << 54;
    for (size_t i = 0; i < count; i++) {
        for (size_t depth = 0; depth < DEEPEST; depth++)
            forest->frames[i][depth] = depth < common ? 0 : (frame_id)random_below(seed, LABELS);
        uint64_t weight = (1 + random_below(seed, 10)) * scale + random_below(seed, 2);
        uint32_t length = 1 + (uint32_t)random_below(seed, DEEPEST);
        vector_push(&forest->chains,
                    (struct chain){forest->frames[i], length, 1, true, {weight, 1}});
        forest->total += weight;
    }
    forest->percent =
        random_below(seed, 2) ? 500 * random_below(seed, 21) : random_below(seed, 5000);
    forest->options = (struct graph_options){random_below(seed, 2) ? GRAPH_FRACTAL : GRAPH_ABSOLUTE,
                                             {forest->percent * (ONE_PERCENT / 100)}};
}

// The weight of the chains that begin with `length` frames of `path` and have `least` or more.
static uint64_t weight_of(const struct forest *forest, const frame_id *path, size_t length,
                          size_t least) {
    uint64_t weight = 0;
    vector_for_each (chain, &forest->chains)
        if (chain->length >= least && !memcmp(chain->first, path, length * sizeof *path))
            weight += chain->amount.weight;
    return weight;
}

static bool should_show(const struct forest *forest, const frame_id *path, size_t length) {
    uint64_t weight = weight_of(forest, path, length, length);
    uint64_t entry = weight_of(forest, path, 0, 0);
    bool under_the_top = weight_of(forest, path, length - 1, length - 1) == entry;
    uint64_t whole = forest->options.mode == GRAPH_ABSOLUTE ? forest->total
                     : under_the_top ? entry
                                     : weight_of(forest, path, length - 1, length);
    return weight && (__uint128_t)weight * 10000 >= (__uint128_t)whole * forest->percent;
}

static bool is_shown(const struct call_node *node, const frame_id *path, size_t length) {
    size_t compared = min_u64(length, node->chain.length);
    if (compared && memcmp(node->chain.first, path, compared * sizeof *path) != 0)
        return false;
    bool shown = compared == length;
    for (size_t i = 0; i < node->child_count; i++)
        shown |= is_shown(&node->children[i], path, length);
    return shown;
}

static size_t check_below(const struct forest *forest, const struct call_node *root, frame_id *path,
                          size_t depth) {
    size_t hidden = 0;
    for (frame_id label = 0; depth < DEEPEST && label < LABELS; label++) {
        path[depth] = label;
        bool expected = should_show(forest, path, depth + 1);
        assert_int_equal(is_shown(root, path, depth + 1), expected);
        hidden += expected ? check_below(forest, root, path, depth + 1)
                           : weight_of(forest, path, depth + 1, depth + 1) > 0;
    }
    return hidden;
}

static void a_branch_is_shown_exactly_if_its_share_reaches_the_threshold(void **state) {
    CLEANUP(catalog_deinit) struct catalog catalog;
    catalog_init(&catalog);
    const name_id labels[LABELS] = {NAME_UNKNOWN, NAME_IDLE, NAME_SWAPPER};
    struct forest forest = {};
    size_t hidden = 0;
    for (uint64_t round = 0, seed = 2027; round < 5000; round++) {
        grow_forest(&forest, &seed);
        CLEANUP(arena_deinit) struct arena nodes = {};
        struct tree_rules rules = {&forest.options, &catalog, labels};
        const struct call_node *root =
            call_tree_build(&rules, &forest.chains, forest.total, &nodes);
        hidden += check_below(&forest, root, (frame_id[DEEPEST]){}, 0);

        AUTO_VECTOR call_path_vector paths = {};
        call_tree_list_paths(&rules, root, &paths);
        uint64_t listed = 0;
        vector_for_each (path, &paths)
            listed += path->share->all.weight;
        assert_int_equal(listed, weight_of(&forest, forest.frames[0], 0, 0));
    }
    assert_true(hidden > 5000);
    vector_deinit(&forest.chains);
}

static bool admits(const char *percent, uint64_t part, uint64_t whole) {
    struct threshold threshold;
    assert_ok(threshold_parse(percent, &threshold));
    return threshold_admits(threshold, part, whole);
}

static void thresholds_are_exact_where_doubles_are_not(void **state) {
    for (unsigned percent = 1; percent <= 100; percent++) {
        const char *text = arena_format(test_arena(), "%u", percent);
        assert_true(admits(text, percent, 100));
        assert_false(admits(text, percent * 1000 - 1, 100000));
    }
    assert_false(admits("7.9", 7, 100));
    assert_true(admits(" 12.5 %", 1, 8));
    assert_false(admits("12.5000000000001", 1, 8));
    struct threshold threshold;
    assert_fails(threshold_parse("101", &threshold), "from 0 to 100");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_is_shown_exactly_if_its_share_reaches_the_threshold),
        cmocka_unit_test(thresholds_are_exact_where_doubles_are_not),
    };
    return RUN_TESTS(tests);
}
