#include "analyzer/output/table.h"

#include <math.h>

#include "analyzer/output/text_grid.h"
#include "analyzer/output/values.h"

struct table {
    struct output *output;
    enum format format;
    struct table_style style;
    VECTOR(struct column) columns;
    struct text_grid grid;
    size_t rows;
    size_t next_column;
    bool row_has_cell;
};

struct table *table_begin(struct output *output, enum format format, struct table_style style) {
    struct table *table = allocate_zeroed(1, sizeof *table);
    *table = (struct table){output, format, style};
    return table;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        vector_push(&table->columns, columns[i]);
        if (columns[i].title)
            text_grid_add_column(&table->grid, columns[i].title, columns[i].kind == COLUMN_TEXT);
    }
}

static void write_opening(struct table *table) {
    struct buffer *out = &table->output->text;
    if (table->format == FORMAT_JSON) {
        buffer_append_char(out, '[');
        return;
    }
    size_t written = 0;
    vector_for_each (column, &table->columns) {
        if (!column->name)
            continue;
        buffer_append_string(out, written++ ? "," : "");
        append_csv_text(out, column->name);
    }
    output_end_line(table->output);
}

// Writes what goes before the next cell. False if this format leaves the cell out.
static bool begin_cell(struct table *table) {
    const struct column *column = &table->columns.items[table->next_column];
    if (table->format == FORMAT_TEXT)
        return column->title;
    struct buffer *out = &table->output->text;
    if (!table->next_column && !table->rows)
        write_opening(table);
    if (!table->next_column && table->format == FORMAT_JSON)
        buffer_append_string(out, table->rows ? ",\n{" : "\n{");
    if (!column->name)
        return false;
    if (table->row_has_cell)
        buffer_append_char(out, ',');
    table->row_has_cell = true;
    if (table->format == FORMAT_JSON) {
        append_json_string(out, column->name);
        buffer_append_char(out, ':');
    }
    return true;
}

static void end_cell(struct table *table) {
    if (++table->next_column < table->columns.count)
        return;
    table->next_column = 0;
    table->row_has_cell = false;
    table->rows++;
    if (table->format != FORMAT_TEXT)
        buffer_append_char(&table->output->text, table->format == FORMAT_JSON ? '}' : '\n');
    output_spill(table->output);
}

// For a value that needs no quoting.
static void add_plain(struct table *table, const char *text, enum colour colour) {
    if (begin_cell(table)) {
        if (table->format == FORMAT_TEXT)
            text_grid_add_cell(&table->grid, text, colour);
        else
            buffer_append_string(&table->output->text, text);
    }
    end_cell(table);
}

void table_text(struct table *table, const char *text) {
    if (table->format == FORMAT_TEXT) {
        add_plain(table, text, COLOUR_NONE);
        return;
    }
    if (begin_cell(table))
        (table->format == FORMAT_CSV ? append_csv_text : append_json_string)(&table->output->text,
                                                                             text);
    end_cell(table);
}

void table_number(struct table *table, uint64_t number) {
    enum column_kind kind = table->columns.items[table->next_column].kind;
    if (kind == COLUMN_ID) {
        add_plain(table, decimal_text((int)number, 0, "").text, COLOUR_NONE);
        return;
    }
    if (begin_cell(table)) {
        if (table->format == FORMAT_TEXT)
            text_grid_add_cell(
                &table->grid,
                (kind == COLUMN_DURATION ? readable_duration(number) : grouped_number(number)).text,
                COLOUR_NONE);
        else
            buffer_append_decimal(&table->output->text, number);
    }
    end_cell(table);
}

void table_share(struct table *table, uint64_t part, uint64_t whole) {
    double percent = percent_of(part, whole);
    add_plain(table, percent_text(percent, table->format == FORMAT_TEXT).text,
              colour_of_share(percent));
}

void table_decimal(struct table *table, double number, int decimals) {
    if (!isfinite(number)) {
        table_blank(table);
        return;
    }
    add_plain(table, decimal_text(number, decimals, "").text, COLOUR_NONE);
}

void table_blank(struct table *table) {
    add_plain(table,
              table->format == FORMAT_TEXT   ? "-"
              : table->format == FORMAT_JSON ? "null"
                                             : "",
              COLOUR_NONE);
}

void table_end(struct table *table) {
    if (table->format == FORMAT_TEXT)
        text_grid_write(&table->grid, &table->style, table->output);
    else if (!table->rows)
        write_opening(table);
    if (table->format == FORMAT_JSON)
        buffer_append_string(&table->output->text, "\n]\n");
    text_grid_deinit(&table->grid);
    vector_deinit(&table->columns);
    free(table);
}
