#include "analyzer/output/html.h"

#include <inttypes.h>

#include "analyzer/hist/jit_name.h"
#include "analyzer/output/page_text.h"
#include "analyzer/output/values.h"

enum frame_kind {
    KIND_GROUP, // The value of a sort key, such as a thread's name.
    KIND_USER,
    KIND_KERNEL,
    KIND_JIT,
    KIND_INLINED,
    KIND_UNNAMED,
};

static const char *const kind_names[] = {"group", "user", "kernel", "jit", "inlined", "unnamed"};

struct page_frame {
    name_id name;
    name_id origin; // Its binary, or for a group its sort key.
    enum frame_kind kind;
};

void html_begin(struct html_page *page, struct output *output, const struct catalog *catalog) {
    *page = (struct html_page){output, catalog, interner_create(0)};
    buffer_append_string(&output->text, (const char *)page_before_data);
}

static void begin_section(struct html_page *page, const char *name) {
    buffer_format(&page->output->text, "<script type=\"application/json\" data-section=\"%s\">",
                  name);
}

static void end_section(struct html_page *page) {
    buffer_append_string(&page->output->text, "</script>");
    output_end_line(page->output);
}

struct table *html_begin_table(struct html_page *page, const char *name,
                               const struct column *columns, size_t count) {
    begin_section(page, name);
    struct table *table = table_begin(page->output, FORMAT_JSON, (struct table_style){});
    table_add_columns(table, columns, count);
    return table;
}

void html_end_table(struct html_page *page, struct table *table) {
    table_end(table);
    end_section(page);
}

static void append_notes(struct buffer *out, const struct notes *notes) {
    buffer_append_char(out, '[');
    vector_for_each (line, &notes->lines) {
        buffer_append_string(out, line == notes->lines.items ? "" : ",");
        append_json_string(out, *line);
    }
    buffer_append_char(out, ']');
}

void html_write_notes(struct html_page *page, const char *name, const struct notes *notes) {
    begin_section(page, name);
    append_notes(&page->output->text, notes);
    end_section(page);
}

static enum frame_kind kind_of(const struct catalog *catalog, const struct frame *frame) {
    if (frame->flags & FRAME_IN_KERNEL)
        return KIND_KERNEL;
    if (frame->flags & FRAME_INLINED)
        return KIND_INLINED;
    if (frame->flags & FRAME_UNNAMED || frame->symbol == frame->dso)
        return KIND_UNNAMED;
    return has_prefix(catalog_name(catalog, frame->dso), ANY_JIT_NAME) ? KIND_JIT : KIND_USER;
}

static uint32_t number_of(struct html_page *page, const struct code_stacks *stacks, frame_id id) {
    vector_cover(&page->numbers, id);
    if (!page->numbers.items[id]) {
        const struct frame *frame = catalog_frame(page->catalog, id);
        struct page_frame key = {frame->symbol, stacks->places[id].dso,
                                 kind_of(page->catalog, frame)};
        page->numbers.items[id] = intern(page->frames, &key, sizeof key, nullptr) + 1;
    }
    return page->numbers.items[id] - 1;
}

static void append_item(struct buffer *out, uint64_t number) {
    buffer_append_decimal(out, number);
    buffer_append_char(out, ',');
}

static void end_items(struct buffer *out) {
    out->size -= out->bytes[out->size - 1] == ',';
    buffer_append_char(out, ']');
}

// Sorted stacks mostly begin as the one before did, so each lists only the rest.
static void write_stacks(struct html_page *page, const struct code_stacks *stacks,
                         const chain_vector *chains) {
    struct buffer *out = &page->output->text;
    const uint32_t *ranks = stacks->ranks.of[true];
    buffer_append_string(out, "\"stacks\":[");
    vector_for_each (chain, chains) {
        output_spill(page->output);
        size_t most = chain == chains->items ? 0 : min_u64(chain->length, chain[-1].length);
        size_t kept = 0;
        while (kept < most &&
               ranks[chain_frame(chain, kept)] == ranks[chain_frame(chain - 1, kept)])
            kept++;
        append_item(out, chain->amount.weight);
        append_item(out, kept);
        append_item(out, chain->length - kept);
        for (size_t i = kept; i < chain->length; i++)
            append_item(out, number_of(page, stacks, chain_frame(chain, i)));
    }
    end_items(out);
}

static void write_levels(struct html_page *page, const struct html_profile *profile,
                         const struct hist_entry *entry) {
    struct buffer *out = &page->output->text;
    const struct sort_keys *keys = &profile->stacks.hist->options.keys;
    CLEANUP(buffer_deinit) struct buffer value = {};
    buffer_append_string(out, "\"levels\":[");
    for (size_t i = 0; i < profile->level_count; i++) {
        value.size = 0;
        sort_key_format(keys->items[i], page->catalog, entry->values[i], &value);
        struct page_frame key = {catalog_add_name(page->catalog, buffer_string(&value)),
                                 catalog_add_name(page->catalog, keys->items[i]->name), KIND_GROUP};
        if (value.size)
            append_item(out, intern(page->frames, &key, sizeof key, nullptr));
    }
    end_items(out);
    int place = sort_keys_find(keys, "state");
    name_id state = place < 0 ? NAME_NONE : (name_id)entry->values[place];
    buffer_append_string(out, ",\"state\":");
    append_json_string(out, catalog_name(page->catalog, state));
}

void html_write_profile(struct html_page *page, const struct html_profile *profile) {
    struct buffer *out = &page->output->text;
    const struct code_stacks *stacks = &profile->stacks;
    const struct hist_table *table = stacks->table;
    begin_section(page, "profile");
    buffer_append_string(out, "{\"event\":");
    append_json_string(out, catalog_name(page->catalog, table->event));
    buffer_format(out,
                  ",\"isTime\":%s,\"hasStates\":%s,\"samples\":%" PRIu64 ",\"kept\":%" PRIu64
                  ",\"all\":%" PRIu64 ",\"idle\":%" PRIu64 ",\"notes\":",
                  profile->weight_is_time ? "true" : "false",
                  stacks->hist->options.weighed == WEIGH_WALL ? "true" : "false",
                  table->kept.samples, table->kept.weight, table->all.weight, table->idle.weight);
    append_notes(out, &profile->notes);
    buffer_append_string(out, ",\"groups\":[");
    for (size_t i = 0; i < stacks->by_entry.count; i++) {
        buffer_append_string(out, i ? ",\n{" : "\n{");
        write_levels(page, profile, &table->entries.items[i]);
        buffer_append_char(out, ',');
        write_stacks(page, stacks, &stacks->by_entry.items[i]);
        buffer_append_char(out, '}');
    }
    buffer_append_string(out, "]}");
    end_section(page);
}

static void write_frames(struct html_page *page) {
    struct buffer *out = &page->output->text;
    begin_section(page, "frames");
    buffer_append_char(out, '[');
    for (uint32_t i = 0; i < interner_count(page->frames); i++) {
        const struct page_frame *frame = (const void *)interned_key(page->frames, i).bytes;
        buffer_append_string(out, i ? ",\n[" : "\n[");
        append_json_string(out, catalog_name(page->catalog, frame->name));
        buffer_append_char(out, ',');
        append_json_string(out, catalog_name(page->catalog, frame->origin));
        buffer_format(out, ",\"%s\"]", kind_names[frame->kind]);
        output_spill(page->output);
    }
    buffer_append_char(out, ']');
    end_section(page);
}

void html_end(struct html_page *page) {
    write_frames(page);
    buffer_format(&page->output->text, "<script>\n\"use strict\";\n%s</script>\n</body>\n</html>\n",
                  (const char *)page_scripts);
    interner_destroy(page->frames);
    vector_deinit(&page->numbers);
}
