#include "analyzer/hist/counts.h"

#define NO_PATH UINT32_MAX
#define NO_TALLY UINT32_MAX
#define TALLIES_OF_ALL_WORKERS (1 << 20)

struct hist *hist_create(const struct hist_options *options, const struct catalog *catalog,
                         const struct workers *workers) {
    struct hist *hist = allocate_zeroed(1, sizeof *hist);
    *hist = (struct hist){*options, catalog, workers};
    hist->counts = allocate_zeroed(1, sizeof *hist->counts);
    *hist->counts = (struct hist_counts){
        .groups = interner_create(0),
        .entries = interner_create(sizeof(struct entry_sums)),
        .paths = interner_create(sizeof(struct path_amount)),
        .workers = allocate_zeroed(workers->count, sizeof(struct worker_counts))};
    for (unsigned i = 0; i < workers->count; i++)
        hist->counts->workers[i].judge = (struct frame_judge){options->frames, catalog};
    return hist;
}

void hist_destroy(struct hist *hist) {
    if (!hist)
        return;
    struct hist_counts *counts = hist->counts;
    for (unsigned i = 0; i < hist->workers->count; i++)
        worker_counts_deinit(&counts->workers[i]);
    vector_for_each (table, &hist->tables)
        vector_deinit(&table->entries);
    vector_deinit(&hist->tables);
    map_deinit(&hist->flaws.unnamed);
    interner_destroy(counts->groups);
    interner_destroy(counts->entries);
    interner_destroy(counts->paths);
    map_deinit(&counts->table_by_event);
    free(counts->workers);
    free(counts->links);
    free(counts->first_link);
    free(counts);
    free(hist);
}

void worker_counts_settle(struct worker_counts *counts, struct interner *entries) {
    vector_for_each (tally, &counts->tallies) {
        struct entry_sums *sums = interned_payload(entries, tally->entry);
        atomic_fetch_add_explicit(&sums->weight, tally->self.weight, memory_order_relaxed);
        atomic_fetch_add_explicit(&sums->samples, tally->self.samples, memory_order_relaxed);
        atomic_fetch_add_explicit(&sums->children, tally->children, memory_order_relaxed);
    }
    counts->tallies.count = counts->stacks = 0;
    map_deinit(&counts->tally_by_entry);
    map_deinit(&counts->tally_by_group_and_frame);
}

void worker_counts_deinit(struct worker_counts *counts) {
    frame_judge_deinit(&counts->judge);
    vector_deinit(&counts->totals);
    vector_deinit(&counts->tallies);
    vector_deinit(&counts->links);
    flaw_counter_deinit(&counts->flaws);
    map_deinit(&counts->tally_by_entry);
    map_deinit(&counts->tally_by_group_and_frame);
    vector_deinit(&counts->path_key);
}

unsigned hist_options_needs(const struct hist_options *options) {
    unsigned needs = options->extra_needs | sort_keys_needs(&options->keys) |
                     task_filter_needs(options->tasks) | frame_filter_needs(options->frames);
    if (options->keeps_paths)
        needs |= NEED_STACKS;
    if (options->children && needs & NEED_LEAF)
        needs |= NEED_CALLERS;
    return needs & NEED_BRANCH_STACK ? (needs | NEED_LEAF) & ~NEED_CALLERS : needs;
}

void hist_add_event(struct hist *hist, name_id event) {
    if (map_get(&hist->counts->table_by_event, event))
        return;
    vector_push(&hist->tables, (struct hist_table){event});
    map_set(&hist->counts->table_by_event, event, hist->tables.count);
}

// Without a frame, it gives the key of the group.
static uint32_t intern_key(const struct hist *hist, struct interner *keys,
                           const struct stack_context *context, const struct frame *frame) {
    const struct sort_keys *sort = &hist->options.keys;
    uint64_t key[ENTRY_KEY_WORDS];
    key[0] = context->event;
    for (size_t i = 0; i < sort->count; i++) {
        const void *holder = sort->items[i]->of_frame ? (const void *)frame : context;
        key[1 + i] = holder ? sort_key_value(sort->items[i], holder) : 0;
    }
    return intern(keys, key, (1 + sort->count) * sizeof *key, nullptr);
}

static void enter_context(const struct hist *hist, struct worker_counts *counts,
                          const struct stack_context *context) {
    if (counts->stacks++ && memcmp(context, &counts->last_context, sizeof *context) == 0)
        return;
    counts->last_context = *context;
    counts->last_passes = task_filter_passes(hist->options.tasks, hist->catalog, context);
    counts->last_table = (uint32_t)map_get(&hist->counts->table_by_event, context->event) - 1;
    counts->last_group = intern_key(hist, hist->counts->groups, context, nullptr);
    vector_cover(&counts->totals, counts->last_table);
}

static uint32_t find_tally(const struct hist *hist, struct worker_counts *counts, frame_id id) {
    if (!frame_judge_gives_row(&counts->judge, id))
        return NO_TALLY;
    const struct frame *frame = catalog_frame(hist->catalog, id);
    uint32_t entry = intern_key(hist, hist->counts->entries, &counts->last_context, frame);
    struct entry_sums *sums = interned_payload(hist->counts->entries, entry);
    atomic_fetch_or_explicit(&sums->places,
                             frame->flags & FRAME_IN_KERNEL ? ENTRY_IN_KERNEL : ENTRY_IN_USER,
                             memory_order_relaxed);
    uint64_t found = map_get(&counts->tally_by_entry, entry);
    if (found)
        return (uint32_t)(found - 1);
    vector_push(&counts->tallies, (struct entry_tally){.entry = entry});
    // Several tallies for one entry add up, but would each count a stack among its children.
    if (hist->options.children)
        map_set(&counts->tally_by_entry, entry, counts->tallies.count);
    return (uint32_t)(counts->tallies.count - 1);
}

// NULL if the frame makes no row. The result is valid until the next call.
static inline struct entry_tally *tally_of(const struct hist *hist, struct worker_counts *counts,
                                           frame_id frame) {
    uint64_t key = pair_key(counts->last_group, frame);
    uint64_t found = map_get(&counts->tally_by_group_and_frame, key);
    if (!found) {
        found = (uint64_t)find_tally(hist, counts, frame) + 1;
        map_set(&counts->tally_by_group_and_frame, key, found);
    }
    return found - 1 == NO_TALLY ? nullptr : &counts->tallies.items[found - 1];
}

// Returns the path's id if nobody had added it before, for it is then ours to link; else NO_PATH.
static uint32_t add_path(const struct hist *hist, struct worker_counts *counts,
                         const struct weighted_stack *stack) {
    size_t depth = hist->options.keeps_leaves ? 1 : stack->depth;
    vector_reserve(&counts->path_key, 1 + depth);
    counts->path_key.items[0] = counts->last_group;
    memcpy(counts->path_key.items + 1, stack->frames, depth * sizeof(frame_id));
    bool is_new;
    uint32_t path = intern(hist->counts->paths, counts->path_key.items,
                           (1 + depth) * sizeof(frame_id), &is_new);
    struct path_amount *amount = interned_payload(hist->counts->paths, path);
    atomic_fetch_add_explicit(&amount->weight, stack->amount.weight, memory_order_relaxed);
    atomic_fetch_add_explicit(&amount->samples, stack->amount.samples, memory_order_relaxed);
    return is_new ? path : NO_PATH;
}

// Adds the stack's weight once to each entry on it. Where an entry recurs, its graph starts at the
// first place in the graph's direction.
static bool add_to_callers(const struct hist *hist, struct worker_counts *counts,
                           const struct weighted_stack *stack, uint32_t new_path) {
    bool any = false;
    for (size_t i = 1; i < stack->depth; i++) {
        size_t position = hist->options.paths_from_root ? stack->depth - i : i;
        struct entry_tally *tally = tally_of(hist, counts, stack->frames[position]);
        if (!tally || tally->last_stack == counts->stacks)
            continue;
        tally->last_stack = counts->stacks;
        tally->children += stack->amount.weight;
        if (new_path != NO_PATH)
            vector_push(&counts->links,
                        (struct path_link){tally->entry, new_path, (uint32_t)position});
        any = true;
    }
    return any;
}

// False if none of its frames makes a row.
static bool add_to_entries(const struct hist *hist, struct worker_counts *counts,
                           const struct weighted_stack *stack) {
    struct entry_tally *tally = tally_of(hist, counts, stack->frames[0]);
    bool has_own = tally;
    if (!has_own && !hist->options.children)
        return false;
    bool keeps_path = hist->options.keeps_paths || hist->options.keeps_leaves;
    uint32_t new_path = keeps_path ? add_path(hist, counts, stack) : NO_PATH;
    if (has_own) {
        amount_add(&tally->self, stack->amount);
        tally->children += stack->amount.weight;
        tally->last_stack = counts->stacks;
        if (new_path != NO_PATH)
            vector_push(&counts->links, (struct path_link){tally->entry, new_path, 0});
    }
    return (hist->options.children && add_to_callers(hist, counts, stack, new_path)) || has_own;
}

static void add_stack(void *argument, unsigned worker, const struct weighted_stack *whole_stack) {
    const struct hist *hist = argument;
    struct worker_counts *counts = &hist->counts->workers[worker];
    struct weighted_stack stack = *whole_stack;
    if (hist->options.max_depth)
        stack.depth = min_u64(stack.depth, hist->options.max_depth);
    if (counts->tally_by_group_and_frame.count * hist->workers->count > TALLIES_OF_ALL_WORKERS ||
        counts->stacks == UINT32_MAX)
        worker_counts_settle(counts, hist->counts->entries);
    enter_context(hist, counts, stack.context);
    struct event_totals *totals = &counts->totals.items[counts->last_table];
    if (stack.context->idle && !hist->options.counts_idle) {
        amount_add(&totals->idle, stack.amount);
        return;
    }
    amount_add(&totals->all, stack.amount);
    if (counts->last_passes && frame_judge_keeps_stack(&counts->judge, stack.frames, stack.depth) &&
        add_to_entries(hist, counts, &stack)) {
        amount_add(&totals->kept, stack.amount);
        flaw_counter_add(&counts->flaws, hist->catalog, &stack);
    }
}

struct stack_sink hist_sink(struct hist *hist) {
    return (struct stack_sink){add_stack, hist};
}
