#include "analyzer/symbols/jit_code.h"

#include "src/sort.h"

struct placed_function {
    uint64_t time;
    struct function function;
};

// The functions' starts and ends cut the addresses into pieces, which are the leaves of a segment
// tree: node 1 is the root, and node n has the children 2n and 2n + 1. A function is listed in the
// few nodes that together cover it, so a lookup is quick however the functions overlap.
struct jit_code {
    VECTOR(struct placed_function) functions; // By time, once finished.
    struct arena names;
    u64_vector cuts;
    uint32_t *list_starts; // For each node, and one more.
    uint32_t *lists;       // Indexes of functions, rising within each list.
    u64_vector changes;    // The times at which a function took another's place.
};

struct jit_code *jit_code_create() {
    return allocate_zeroed(1, sizeof(struct jit_code));
}

void jit_code_destroy(struct jit_code *code) {
    if (!code)
        return;
    vector_deinit(&code->functions);
    arena_deinit(&code->names);
    vector_deinit(&code->cuts);
    free(code->list_starts);
    free(code->lists);
    vector_deinit(&code->changes);
    free(code);
}

static void place(struct jit_code *code, uint64_t time, struct function function) {
    function.size = min_u64(function.size, ~function.offset);
    function.since = time;
    vector_push(&code->functions, (struct placed_function){time, function});
}

void jit_code_add(struct jit_code *code, uint64_t time, struct function function) {
    size_t length = strlen(function.name);
    function.name = length ? arena_copy_string(&code->names, function.name, length) : nullptr;
    place(code, time, function);
}

void jit_code_move(struct jit_code *code, uint64_t time, size_t index, uint64_t address) {
    struct function function = code->functions.items[index].function;
    function.offset = address;
    place(code, time, function);
}

size_t jit_code_count(const struct jit_code *code) {
    return code->functions.count;
}

static void sort_by_time(struct jit_code *code) {
    size_t count = code->functions.count;
    AUTO_FREE struct keyed *order = reallocate(nullptr, count, sizeof *order);
    AUTO_FREE struct placed_function *unsorted = code->functions.items;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct keyed){unsorted[i].time, i};
    sort_keyed(order, count);
    code->functions.items = reallocate(nullptr, count, sizeof *unsorted);
    code->functions.capacity = count;
    for (size_t i = 0; i < count; i++)
        code->functions.items[i] = unsorted[order[i].value];
}

// Returns, for each function, the first piece that it covers and the one after its last.
static uint32_t *cut_into_pieces(struct jit_code *code) {
    size_t count = 2 * code->functions.count;
    AUTO_FREE struct keyed *edges = reallocate(nullptr, count, sizeof *edges);
    for (size_t i = 0; i < count; i++) {
        const struct function *function = &code->functions.items[i / 2].function;
        edges[i] = (struct keyed){function->offset + (i % 2 ? function->size : 0), i};
    }
    sort_keyed(edges, count);
    uint32_t *pieces = allocate_zeroed(count, sizeof *pieces);
    for (size_t i = 0; i < count; i++) {
        if (!i || edges[i].key != edges[i - 1].key)
            vector_push(&code->cuts, edges[i].key);
        pieces[edges[i].value] = (uint32_t)code->cuts.count - 1;
    }
    return pieces;
}

// Until there are lists, only counts. Then fills each from its end, which leaves its start.
static void list_in_node(struct jit_code *code, size_t node, size_t function) {
    if (code->lists)
        code->lists[--code->list_starts[node]] = (uint32_t)function;
    else
        code->list_starts[node]++;
}

static void list_functions(struct jit_code *code, const uint32_t *pieces) {
    for (size_t function = code->functions.count; function--;) {
        size_t left = code->cuts.count + pieces[2 * function];
        size_t right = code->cuts.count + pieces[2 * function + 1];
        for (; left < right; left /= 2, right /= 2) {
            if (left % 2)
                list_in_node(code, left++, function);
            if (right % 2)
                list_in_node(code, --right, function);
        }
    }
}

static void build_tree(struct jit_code *code, const uint32_t *pieces) {
    size_t nodes = 2 * code->cuts.count;
    code->list_starts = allocate_zeroed(nodes + 1, sizeof *code->list_starts);
    list_functions(code, pieces);
    for (size_t node = 1; node <= nodes; node++)
        code->list_starts[node] += code->list_starts[node - 1];
    code->lists = allocate_zeroed(code->list_starts[nodes], sizeof *code->lists);
    list_functions(code, pieces);
}

// `skips` holds, for a piece in use, a distance to go on by; 0 for a free one.
static uint32_t next_free_piece(uint32_t *skips, uint32_t piece) {
    for (; skips[piece]; piece += skips[piece])
        skips[piece] += skips[piece + skips[piece]];
    return piece;
}

static void find_changes(struct jit_code *code, const uint32_t *pieces) {
    AUTO_FREE uint32_t *skips = allocate_zeroed(code->cuts.count, sizeof *skips);
    uint64_t last_change = code->functions.count ? code->functions.items[0].time : 0;
    for (size_t i = 0; i < code->functions.count; i++) {
        uint32_t first = pieces[2 * i];
        uint32_t end = pieces[2 * i + 1];
        uint32_t were_free = 0;
        for (uint32_t piece = first; (piece = next_free_piece(skips, piece)) < end; were_free++)
            skips[piece] = 1;
        uint64_t time = code->functions.items[i].time;
        if (were_free < end - first && time != last_change) {
            vector_push(&code->changes, time);
            last_change = time;
        }
    }
}

void jit_code_finish(struct jit_code *code) {
    sort_by_time(code);
    AUTO_FREE uint32_t *pieces = cut_into_pieces(code);
    build_tree(code, pieces);
    find_changes(code, pieces);
}

// One more than the index of the last function in the node's list that is not after `time`, or 0.
static size_t latest_in_node(const struct jit_code *code, size_t node, uint64_t time) {
    size_t low = code->list_starts[node];
    for (size_t high = code->list_starts[node + 1]; low < high;) {
        size_t middle = (low + high) / 2;
        if (code->functions.items[code->lists[middle]].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low > code->list_starts[node] ? code->lists[low - 1] + 1 : 0;
}

bool jit_code_find(const struct jit_code *code, uint64_t address, uint64_t time,
                   struct function *function) {
    size_t cuts = vector_count_up_to(&code->cuts, address);
    size_t leaf = cuts ? code->cuts.count + cuts - 1 : 0;
    uint64_t earliest = UINT64_MAX;
    for (size_t node = leaf; node; node /= 2) {
        uint32_t start = code->list_starts[node];
        if (start < code->list_starts[node + 1])
            earliest = min_u64(earliest, code->functions.items[code->lists[start]].time);
    }
    size_t latest = 0;
    for (size_t node = leaf; node; node /= 2)
        latest = max_u64(latest, latest_in_node(code, node, max_u64(time, earliest)));
    if (latest)
        *function = code->functions.items[latest - 1].function;
    return latest;
}

struct time_span jit_code_stable_span(const struct jit_code *code, uint64_t time) {
    size_t before = vector_count_up_to(&code->changes, time);
    return (struct time_span){before ? code->changes.items[before - 1] : 0,
                              before < code->changes.count ? code->changes.items[before]
                                                           : UINT64_MAX};
}
