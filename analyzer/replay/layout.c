#include "analyzer/replay/layout.h"

// A treap: ordered by address, and balanced by a priority that looks random.
struct layout {
    struct code_range range;
    struct layout *below;
    struct layout *above;
    uint64_t priority;
    uint64_t owner;
};

struct edit {
    uint64_t owner;
    struct arena *nodes;
};

const struct code_range *layout_find(const struct layout *layout, uint64_t address) {
    while (layout && (address < layout->range.start || address >= layout->range.end))
        layout = address < layout->range.start ? layout->below : layout->above;
    return layout ? &layout->range : nullptr;
}

static bool same_placement(struct placement a, struct placement b) {
    return a.binary == b.binary && a.bias == b.bias;
}

bool layout_conflicts(const struct layout *layout, const struct code_range *range) {
    if (!layout)
        return false;
    const struct code_range *own = &layout->range;
    if (own->start < range->end && range->start < own->end &&
        !same_placement(own->placement, range->placement))
        return true;
    return (range->start < own->start && layout_conflicts(layout->below, range)) ||
           (range->end > own->end && layout_conflicts(layout->above, range));
}

static struct layout *new_node(const struct edit *edit, struct code_range range) {
    // Our own addresses change from run to run, so no trace can be made to unbalance the tree.
    uint64_t seed[] = {range.start, (uintptr_t)edit->nodes};
    struct layout node = {range, .priority = hash_bytes(seed, sizeof seed), .owner = edit->owner};
    return arena_copy(edit->nodes, &node, sizeof node);
}

static struct layout *writable(const struct edit *edit, struct layout *node) {
    if (node->owner != edit->owner) {
        node = arena_copy(edit->nodes, node, sizeof *node);
        node->owner = edit->owner;
    }
    return node;
}

// All of `low` lies below all of `high`.
static struct layout *join(const struct edit *edit, struct layout *low, struct layout *high) {
    if (!low || !high)
        return low ? low : high;
    if (low->priority > high->priority) {
        low = writable(edit, low);
        low->above = join(edit, low->above, high);
        return low;
    }
    high = writable(edit, high);
    high->below = join(edit, low, high->below);
    return high;
}

// Parts the ranges that start below `address` from the rest.
static void split(const struct edit *edit, struct layout *tree, uint64_t address,
                  struct layout **low, struct layout **high) {
    if (!tree) {
        *low = *high = nullptr;
        return;
    }
    tree = writable(edit, tree);
    if (tree->range.start < address) {
        *low = tree;
        split(edit, tree->above, address, &tree->above, high);
    } else {
        *high = tree;
        split(edit, tree->below, address, low, &tree->below);
    }
}

// Like split, but a range that straddles `address` is cut in two.
static void cut(const struct edit *edit, struct layout *tree, uint64_t address, struct layout **low,
                struct layout **high) {
    split(edit, tree, address, low, high);
    struct layout *last = *low; // The split made every node on the way to it writable.
    while (last && last->above)
        last = last->above;
    if (!last || last->range.end <= address)
        return;
    struct code_range rest = {address, last->range.end, last->range.placement};
    last->range.end = address;
    *high = join(edit, new_node(edit, rest), *high);
}

void layout_add(struct layout_editor *editor, const struct code_range *range, struct arena *nodes) {
    const struct code_range *old = layout_find(editor->current, range->start);
    if (old && old->end >= range->end && same_placement(old->placement, range->placement))
        return;
    struct edit edit = {editor->owner, nodes};
    struct layout *low, *replaced, *high;
    cut(&edit, editor->current, range->start, &low, &high);
    cut(&edit, high, range->end, &replaced, &high);
    editor->current = join(&edit, join(&edit, low, new_node(&edit, *range)), high);
}
