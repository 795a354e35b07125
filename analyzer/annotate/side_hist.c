#include "analyzer/annotate/side_hist.h"

#include "analyzer/replay/branches.h"
#include "analyzer/replay/event_choice.h"
#include "analyzer/replay/samples.h"

static struct error *weigh(struct hist *hist, struct replay *replay) {
    AUTO_VECTOR u32_vector names = {};
    RETURN_IF_ERROR(choose_events(replay, &names));
    vector_for_each (name, &names)
        if (*name)
            hist_add_event(hist, *name);
    struct stack_sink sink = hist_sink(hist);
    CLEANUP(census_deinit) struct census census = {};
    return weigh_samples(replay, hist_needs(hist), &sink, &census);
}

// `entry` is one of `owner`, which has all keys of the side hist.
static const struct hist_entry **place_of(const struct side_hist *side, name_id event,
                                          const struct hist *owner,
                                          const struct hist_entry *entry) {
    const struct sort_keys *keys = &side->hist->options.keys;
    uint64_t key[1 + MAX_SORT_KEYS] = {event};
    for (size_t i = 0; i < keys->count; i++)
        key[1 + i] = entry->values[sort_keys_find(&owner->options.keys, keys->items[i]->name)];
    uint32_t id = intern(side->index, key, (1 + keys->count) * sizeof *key, nullptr);
    return interned_payload(side->index, id);
}

static void begin(struct side_hist *side, struct hist_options options) {
    options.keeps_leaves = options.paths_from_root = false;
    options.limit = (struct threshold){};
    side->hist = hist_create(&options, side->main->catalog, side->main->workers);
    side->index = interner_create(sizeof(const struct hist_entry *));
}

static void finish(struct side_hist *side) {
    hist_collapse(side->hist);
    vector_for_each (table, &side->hist->tables)
        vector_for_each (entry, &table->entries)
            *place_of(side, table->event, side->hist, entry) = entry;
}

static bool blocks_have_key(const struct sort_key *key) {
    bool is_of_target = key->needs & NEED_BRANCHES && !key->of_frame;
    return !is_of_target && !(key->needs & (NEED_LINES | NEED_CALLERS));
}

static struct hist_options block_options(struct side_hist *side) {
    const struct hist_options *main = &side->main->options;
    side->frames = (struct frame_filter){main->frames->dsos, main->frames->symbols};
    struct hist_options options = {.tasks = main->tasks,
                                   .frames = &side->frames,
                                   .extra_needs = NEED_BLOCKS | NEED_ADDRESSES,
                                   .counts_idle = main->counts_idle,
                                   .keeps_paths = true};
    for (size_t i = 0; i < main->keys.count; i++)
        if (blocks_have_key(main->keys.items[i]))
            options.keys.items[options.keys.count++] = main->keys.items[i];
    return options;
}

struct error *side_hist_init_blocks(struct side_hist *side, const struct hist *main,
                                    struct replay_list replays) {
    *side = (struct side_hist){main};
    for (size_t i = 0; i < replays.count; i++) {
        if (!replay_weighs_event(replays.items[i], event_has_blocks))
            continue;
        if (!side->hist)
            begin(side, block_options(side));
        RETURN_IF_ERROR(weigh(side->hist, replays.items[i]));
    }
    if (side->hist)
        finish(side);
    return nullptr;
}

struct error *side_hist_init_events(struct side_hist *side, const struct hist *main,
                                    struct replay_list replays) {
    *side = (struct side_hist){main};
    struct hist_options options = main->options;
    options.keeps_paths = false;
    begin(side, options);
    for (size_t i = 0; i < replays.count; i++) {
        struct selection selection;
        struct replay unselected = replay_of_all_events(replays.items[i], &selection);
        RETURN_IF_ERROR(weigh(side->hist, &unselected));
    }
    finish(side);
    return nullptr;
}

void side_hist_deinit(struct side_hist *side) {
    hist_destroy(side->hist);
    interner_destroy(side->index);
}

bool side_hist_has_weight(const struct side_hist *side) {
    for (size_t i = 0; side->hist && i < side->hist->tables.count; i++)
        if (side->hist->tables.items[i].all.weight)
            return true;
    return false;
}

const struct hist_entry *side_hist_find(const struct side_hist *side, name_id event,
                                        const struct hist_entry *entry) {
    return side->hist ? *place_of(side, event, side->main, entry) : nullptr;
}
