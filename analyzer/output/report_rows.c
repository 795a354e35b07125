#include "analyzer/output/report_rows.h"

#include "analyzer/annotate/predictions.h"
#include "analyzer/output/graph_text.h"
#include "analyzer/output/values.h"

#define HIERARCHY_INDENT 3

struct listing {
    const struct report_layout *layout;
    const struct hist_table *table;
    const hierarchy_row_vector *hierarchy; // NULL if the rows are the entries.
};

static void add_key_column(struct table *table, const struct sort_key *key) {
    static const enum column_kind kinds[] = {
        [KEY_NAME] = COLUMN_TEXT, [KEY_ID] = COLUMN_ID, [KEY_TIME] = COLUMN_NUMBER};
    table_add_column(table, key->name, key->title, kinds[key->kind]);
}

void add_sort_key_columns(struct table *table, const struct sort_keys *keys) {
    for (size_t i = 0; i < keys->count; i++)
        add_key_column(table, keys->items[i]);
}

static void add_key_cell(struct table *table, const struct hist *hist, size_t index,
                         uint64_t value) {
    enum key_kind kind = hist->options.keys.items[index]->kind;
    if (kind == KEY_NAME)
        table_text(table, catalog_name(hist->catalog, (name_id)value));
    else if (kind == KEY_ID)
        table_number(table, value);
    else
        table_decimal(table, (double)value / NS_PER_SECOND, 6);
}

void add_sort_key_cells(struct table *table, const struct hist *hist, const uint64_t *values) {
    for (size_t i = 0; i < hist->options.keys.count; i++)
        add_key_cell(table, hist, i, values[i]);
}

// Text has them before the keys, so that no long name pushes them off the screen.
static void add_hardware_columns(struct table *table, const struct report_layout *layout) {
    if (layout->shows_mispredicted)
        table_add_column(table, "mispredicted_pct", "Mispredicted", COLUMN_NUMBER);
    if (!layout->ipc)
        return;
    table_add_column(table, "ipc", "IPC", COLUMN_NUMBER);
    table_add_column(table, "ipc_coverage_pct",
                     ipc_method(layout->ipc) == IPC_FROM_BLOCKS ? "Coverage" : nullptr,
                     COLUMN_NUMBER);
}

static void add_share_if_known(struct table *table, uint64_t part, uint64_t whole) {
    if (whole)
        table_share(table, part, whole);
    else
        table_blank(table);
}

// `entry` is NULL for a row that stands for several.
static void add_hardware_cells(struct table *table, const struct report_layout *layout,
                               const struct hist_entry *entry) {
    if (layout->shows_mispredicted) {
        const struct predictions *of = entry ? entry->details : &(struct predictions){};
        add_share_if_known(table, of->missed, of->judged);
    }
    if (!layout->ipc)
        return;
    struct ipc_counts counts = entry ? ipc_of_entry(layout->ipc, entry) : (struct ipc_counts){};
    table_decimal(table, ratio_of(counts.executed, counts.cycles), 2);
    add_share_if_known(table, counts.covered, counts.cycles ? counts.present : 0);
}

static const char *place_mark(const struct hist_entry *entry) {
    if (entry->places == (ENTRY_IN_USER | ENTRY_IN_KERNEL))
        return "[*] ";
    return entry->places == ENTRY_IN_KERNEL ? "[k] " : "[.] ";
}

static void follow_with_graph(void *argument, size_t row, struct output *output) {
    const struct listing *listing = argument;
    const struct sort_keys *keys = &listing->layout->hist->options.keys;
    if (listing->hierarchy && listing->hierarchy->items[row].level + 1 < keys->count)
        return;
    const struct hist_entry *entry = listing->hierarchy ? listing->hierarchy->items[row].entry
                                                        : &listing->table->entries.items[row];
    name_id repeated = sort_keys_find(keys, "symbol") == 0 ? (name_id)entry->values[0] : NAME_NONE;
    write_graph(output, &listing->layout->graphs->rules, entry->details, repeated);
}

static struct table *begin_text_table(struct output *output, struct listing *listing) {
    const struct report_layout *layout = listing->layout;
    bool children = layout->hist->options.children;
    struct table *table =
        table_begin(output, FORMAT_TEXT,
                    (struct table_style){.commented_titles = true,
                                         .follow = layout->graphs ? follow_with_graph : nullptr,
                                         .argument = listing});
    const struct column columns[] = {
        {nullptr, children ? "Children" : nullptr, COLUMN_NUMBER},
        {nullptr, children ? "    Self" : "Overhead", COLUMN_NUMBER},
        {nullptr, layout->shows_samples ? "Samples" : nullptr, COLUMN_COUNT},
        {nullptr, layout->shows_weight ? layout->weight_is_time ? "Time" : "Period" : nullptr,
         layout->weight_is_time ? COLUMN_DURATION : COLUMN_COUNT},
    };
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    add_hardware_columns(table, layout);
    return table;
}

static void add_text_figures(struct table *table, uint64_t children, struct amount self,
                             uint64_t whole) {
    table_share(table, children, whole);
    table_share(table, self.weight, whole);
    table_number(table, self.samples);
    table_number(table, self.weight);
}

// Names lie anywhere in memory. Asked for together, they arrive together.
static void prefetch_names(const struct listing *listing, struct index_range rows) {
    const struct hist *hist = listing->layout->hist;
    for (size_t row = rows.first; row < rows.end; row++)
        for (size_t i = 0; i < hist->options.keys.count; i++)
            if (hist->options.keys.items[i]->kind == KEY_NAME)
                __builtin_prefetch(catalog_name(
                    hist->catalog, (name_id)listing->table->entries.items[row].values[i]));
}

static void add_text_rows(struct table *rows, const void *argument, struct index_range range) {
    const struct listing *listing = argument;
    const struct hist *hist = listing->layout->hist;
    int symbol_key = sort_keys_find(&hist->options.keys, "symbol");
    CLEANUP(buffer_deinit) struct buffer symbol = {};
    prefetch_names(listing, range);
    for (size_t row = range.first; row < range.end; row++) {
        const struct hist_entry *entry = &listing->table->entries.items[row];
        add_text_figures(rows, entry->children, entry->self, listing->table->whole);
        add_hardware_cells(rows, listing->layout, entry);
        for (size_t i = 0; i < hist->options.keys.count; i++) {
            if ((int)i != symbol_key) {
                add_key_cell(rows, hist, i, entry->values[i]);
                continue;
            }
            symbol.size = 0;
            buffer_append_string(&symbol, place_mark(entry));
            buffer_append_string(&symbol, catalog_name(hist->catalog, (name_id)entry->values[i]));
            table_text(rows, buffer_string(&symbol));
        }
    }
}

void write_report_text(struct output *output, const struct report_layout *layout,
                       const struct hist_table *table) {
    struct listing listing = {layout, table};
    struct table *rows = begin_text_table(output, &listing);
    add_sort_key_columns(rows, &layout->hist->options.keys);
    table_add_rows(rows, table->entries.count, add_text_rows, &listing);
    table_end(rows);
}

void write_report_hierarchy(struct output *output, const struct report_layout *layout,
                            const struct hist_table *table, const hierarchy_row_vector *rows) {
    const struct sort_keys *keys = &layout->hist->options.keys;
    CLEANUP(buffer_deinit) struct buffer title = {};
    for (size_t i = 0; i < keys->count; i++)
        buffer_format(&title, "%s%s", i ? " / " : "", keys->items[i]->title);
    struct listing listing = {layout, table, rows};
    struct table *lines = begin_text_table(output, &listing);
    table_add_column(lines, nullptr, buffer_string(&title), COLUMN_TEXT);
    CLEANUP(buffer_deinit) struct buffer value = {};
    vector_for_each (row, rows) {
        add_text_figures(lines, 0, row->amount, table->whole);
        add_hardware_cells(lines, layout, row->level + 1 == keys->count ? row->entry : nullptr);
        value.size = 0;
        buffer_repeat(&value, ' ', row->level * HIERARCHY_INDENT);
        sort_key_format(keys->items[row->level], layout->hist->catalog,
                        row->entry->values[row->level], &value);
        table_text(lines, buffer_string(&value));
    }
    table_end(lines);
}

static void add_data_row(struct table *rows, const struct report_layout *layout,
                         const struct hist_table *table, const struct hist_entry *entry,
                         struct amount self, uint64_t children) {
    const struct hist *hist = layout->hist;
    table_text(rows, catalog_name(hist->catalog, table->event));
    table_share(rows, self.weight, table->whole);
    table_number(rows, self.weight);
    table_number(rows, self.samples);
    table_share(rows, children, table->whole);
    table_number(rows, children);
    add_sort_key_cells(rows, hist, entry->values);
    add_hardware_cells(rows, layout, entry);
}

static void add_data_rows(struct table *rows, const void *argument, struct index_range range) {
    const struct listing *listing = argument;
    prefetch_names(listing, range);
    for (size_t row = range.first; row < range.end; row++) {
        const struct hist_entry *entry = &listing->table->entries.items[row];
        add_data_row(rows, listing->layout, listing->table, entry, entry->self, entry->children);
    }
}

static void add_path_rows(struct table *rows, const struct report_layout *layout,
                          const struct hist_table *table, const struct hist_entry *entry) {
    const struct entry_graph *graph = entry->details;
    CLEANUP(buffer_deinit) struct buffer text = {};
    for (size_t i = 0; i < graph->path_count; i++) {
        const struct call_path *path = &graph->paths[i];
        add_data_row(rows, layout, table, entry, path->share->self, path->share->all.weight);
        text.size = 0;
        append_joined_chain(&text, &layout->graphs->rules, &path->node->chain);
        table_text(rows, buffer_string(&text));
    }
}

void write_report_data(struct output *output, enum format format,
                       const struct report_layout *layout) {
    const struct hist *hist = layout->hist;
    bool children = hist->options.children;
    const struct column columns[] = {
        {"event", nullptr, COLUMN_TEXT},
        {"self_pct", nullptr, COLUMN_NUMBER},
        {"self", nullptr, COLUMN_COUNT},
        {"samples", nullptr, COLUMN_COUNT},
        {children ? "children_pct" : nullptr, nullptr, COLUMN_NUMBER},
        {children ? "children" : nullptr, nullptr, COLUMN_COUNT},
    };
    struct table *rows = table_begin(output, format, (struct table_style){});
    table_add_columns(rows, columns, ARRAY_SIZE(columns));
    add_sort_key_columns(rows, &hist->options.keys);
    add_hardware_columns(rows, layout);
    if (layout->graphs)
        table_add_column(rows, "path", nullptr, COLUMN_TEXT);
    vector_for_each (table, &hist->tables) {
        if (layout->graphs) {
            vector_for_each (entry, &table->entries)
                add_path_rows(rows, layout, table, entry);
        } else {
            table_add_rows(rows, table->entries.count, add_data_rows,
                           &(struct listing){layout, table});
        }
    }
    table_end(rows);
}
