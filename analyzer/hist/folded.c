#include "analyzer/hist/folded.h"

#include "src/escape.h"
#include "src/sort.h"

struct folding {
    struct folded *folded;
    const struct hist *hist;
    const struct hist_table *table;
    struct tree_rules rules;
};

void append_folded_name(struct buffer *out, const char *name) {
    size_t start = out->size;
    escape_for_terminal(out, *name ? name : "[unknown]");
    for (size_t i = start; i < out->size; i++)
        if (out->bytes[i] == ';')
            out->bytes[i] = ':';
}

// Lines sort as their tokens do. Each name is two tokens: at the end of a line, and before a ';'.
// Other names can sort between the two: "a" < "a.part.0" < "a;".
static void rank_frames(struct folding *folding) {
    const struct catalog *catalog = folding->hist->catalog;
    struct folded *folded = folding->folded;
    size_t count = interner_count(catalog->frames);
    AUTO_FREE const char **tokens = reallocate(nullptr, 2 * count, sizeof *tokens);
    CLEANUP(arena_deinit) struct arena scratch = {};
    CLEANUP(buffer_deinit) struct buffer text = {};
    folded->texts = arena_allocate(&folded->storage, count * sizeof *folded->texts);
    for (frame_id frame = 0; frame < count; frame++) {
        text.size = 0;
        append_folded_name(&text, catalog_name(catalog, folding->rules.labels[frame]));
        tokens[frame] = arena_copy_string(&scratch, (const char *)text.bytes, text.size);
        buffer_append_char(&text, ';');
        tokens[count + frame] =
            arena_copy_string(&folded->storage, (const char *)text.bytes, text.size);
        folded->texts[frame] = (struct span){(const uint8_t *)tokens[count + frame], text.size};
    }
    folded->ranks.of[false] = arena_allocate(&folded->storage, 2 * count * sizeof(uint32_t));
    folded->ranks.of[true] = folded->ranks.of[false] + count;
    rank_texts(tokens, 2 * count, folded->ranks.of[false]);
}

static struct error *fold_entry(struct hist_entry *entry, const struct hist_table *table,
                                void *argument, unsigned) {
    const struct folding *folding = argument;
    if (table != folding->table)
        return nullptr;
    AUTO_VECTOR chain_vector chains = {};
    hist_entry_chains(folding->hist, entry, &chains);
    chains_prune(&folding->rules, table->whole, &chains);
    chains_sort(&folding->folded->ranks, &chains,
                &folding->folded->groups.items[entry - table->entries.items].lines);
    return nullptr;
}

static const char *prefix_of(const struct folding *folding, const struct hist_entry *entry) {
    const struct sort_keys *keys = &folding->hist->options.keys;
    CLEANUP(buffer_deinit) struct buffer prefix = {};
    CLEANUP(buffer_deinit) struct buffer value = {};
    for (size_t i = 0; i < keys->count; i++) {
        value.size = 0;
        sort_key_format(keys->items[i], folding->hist->catalog, entry->values[i], &value);
        append_folded_name(&prefix, buffer_string(&value));
        buffer_append_char(&prefix, ';');
    }
    return arena_copy_string(&folding->folded->storage, buffer_string(&prefix), prefix.size);
}

static int compare_groups(const void *left, const void *right) {
    return strcmp(((const struct folded_group *)left)->prefix,
                  ((const struct folded_group *)right)->prefix);
}

struct error *folded_init(struct folded *folded, struct hist *hist, const struct hist_table *table,
                          const struct graph_options *graph) {
    *folded = (struct folded){};
    AUTO_FREE name_id *labels = label_frames(hist->catalog, graph->by_line);
    struct folding folding = {folded, hist, table, {graph, hist->catalog, labels}};
    progress_begin(hist->workers->progress, "Sorting names", 0);
    rank_frames(&folding);
    if (table->entries.count)
        vector_cover(&folded->groups, table->entries.count - 1);
    RETURN_IF_ERROR(hist_resort(hist, "Folding stacks", fold_entry, &folding));
    for (size_t i = 0; i < table->entries.count; i++)
        folded->groups.items[i].prefix = prefix_of(&folding, &table->entries.items[i]);
    vector_sort(&folded->groups, compare_groups);
    return nullptr;
}

void folded_deinit(struct folded *folded) {
    vector_for_each (group, &folded->groups) {
        vector_deinit(&group->lines);
        vector_deinit(&group->baselines);
    }
    vector_deinit(&folded->groups);
    arena_deinit(&folded->storage);
}
