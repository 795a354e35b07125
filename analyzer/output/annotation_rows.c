#include "analyzer/output/annotation_rows.h"

#include <inttypes.h>

#include "analyzer/output/table.h"
#include "analyzer/output/values.h"

static const struct column columns[] = {
    {"symbol", nullptr, COLUMN_TEXT},      {"address", nullptr, COLUMN_TEXT},
    {"instruction", nullptr, COLUMN_TEXT}, {"srcline", nullptr, COLUMN_TEXT},
    {"self_pct", nullptr, COLUMN_NUMBER},  {"self", nullptr, COLUMN_COUNT},
    {"samples", nullptr, COLUMN_COUNT},    {"dso", nullptr, COLUMN_TEXT},
    {"source", nullptr, COLUMN_TEXT},      {"inlined", nullptr, COLUMN_TEXT},
    {"call_site", nullptr, COLUMN_TEXT},   {"runs", nullptr, COLUMN_COUNT},
    {"cycles", nullptr, COLUMN_NUMBER},    {"ipc", nullptr, COLUMN_NUMBER},
};

static void add_text_or_blank(struct table *rows, const char *text) {
    if (text)
        table_text(rows, text);
    else
        table_blank(rows);
}

static void add_row(struct table *rows, const struct catalog *catalog,
                    const struct hist_entry *entry, const struct listing_row *row) {
    struct source_place place = row->place ? *row->place : (struct source_place){};
    struct short_text address;
    snprintf(address.text, sizeof address.text, "0x%" PRIx64, row->address);
    AUTO_FREE char *with_target =
        row->target ? string_format("%s <%s>", row->instruction, row->target) : nullptr;
    table_text(rows, catalog_name(catalog, (name_id)entry->values[1]));
    table_text(rows, address.text);
    add_text_or_blank(rows, with_target ? with_target : row->instruction);
    add_text_or_blank(rows, place.srcline);
    table_share(rows, row->amount.weight, entry->self.weight);
    table_number(rows, row->amount.weight);
    table_number(rows, row->amount.samples);
    table_text(rows, catalog_name(catalog, (name_id)entry->values[0]));
    add_text_or_blank(rows, place.text);
    add_text_or_blank(rows, place.inlined);
    add_text_or_blank(rows, place.call_site);
    if (row->closed.runs)
        table_number(rows, row->closed.runs);
    else
        table_blank(rows);
    table_decimal(rows, ratio_of(row->closed.cycles, row->closed.runs), 2);
    table_decimal(rows, ratio_of(row->closed.executed, row->closed.cycles), 2);
}

void write_annotation_data(struct output *output, enum format format, const struct hist *hist,
                           const struct hist_table *table) {
    struct table *rows = table_begin(output, format, (struct table_style){});
    table_add_columns(rows, columns, ARRAY_SIZE(columns));
    for (size_t i = 0; table && i < table->entries.count; i++) {
        const struct hist_entry *entry = &table->entries.items[i];
        const struct annotation *annotation = entry->details;
        vector_for_each (listing, &annotation->listings)
            vector_for_each (row, &listing->rows)
                add_row(rows, hist->catalog, entry, row);
    }
    table_end(rows);
}
