#include "tests/support/testing.h"

#include "analyzer/replay/layout.h"

#define ADDRESSES 64
#define VERSIONS 200

// A layout beside the plain array that says what it should hold.
struct version {
    const struct layout *layout;
    uint64_t bias[ADDRESSES]; // 0 where nothing is mapped.
};

static void check_version(const struct version *version) {
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct code_range *range = layout_find(version->layout, address);
        assert_int_equal(range ? range->placement.bias : 0, version->bias[address]);
    }
}

static void frozen_versions_survive_any_later_mapping(void **state) {
    CLEANUP(arena_deinit) struct arena nodes = {};
    struct version *frozen = arena_allocate(&nodes, VERSIONS * sizeof *frozen);
    struct version live = {};
    struct layout_editor editor = {};
    uint64_t seed = 7;
    for (size_t i = 0; i < VERSIONS; i++) {
        for (uint64_t left = random_below(&seed, 4); left; left--) {
            struct code_range range = {random_below(&seed, ADDRESSES)};
            range.end = min_u64(ADDRESSES, range.start + 1 + random_below(&seed, 9));
            range.placement.bias = 1 + random_below(&seed, 3);
            bool conflicts = false;
            for (uint64_t address = range.start; address < range.end; address++) {
                conflicts |= live.bias[address] && live.bias[address] != range.placement.bias;
                live.bias[address] = range.placement.bias;
            }
            assert_int_equal(layout_conflicts(editor.current, &range), conflicts);
            layout_add(&editor, &range, &nodes);
        }
        live.layout = editor.current;
        frozen[i] = live;
        layout_freeze(&editor, i + 1);
    }
    for (size_t i = 0; i < VERSIONS; i++)
        check_version(&frozen[i]);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(frozen_versions_survive_any_later_mapping)};
    return RUN_TESTS(tests);
}
