#include "analyzer/output/table.h"

#include <math.h>

#include "analyzer/output/output_parts.h"
#include "analyzer/output/text_grid.h"
#include "analyzer/output/values.h"

#define ROWS_PER_PART 512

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

static void table_destroy(struct table *table) {
    text_grid_deinit(&table->grid);
    vector_deinit(&table->columns);
    free(table);
}

struct row_making {
    const struct table *whole;
    size_t count;
    row_maker *make;
    const void *argument;
    struct table **parts;
};

static void make_part(const void *argument, size_t index, struct output *output) {
    const struct row_making *making = argument;
    const struct table *whole = making->whole;
    struct table *part = making->parts[index] = table_begin(output, whole->format, whole->style);
    table_add_columns(part, whole->columns.items, whole->columns.count);
    size_t first = index * ROWS_PER_PART;
    part->rows = whole->rows + first;
    making->make(part, making->argument,
                 (struct index_range){first, min_u64(first + ROWS_PER_PART, making->count)});
}

void table_add_rows(struct table *table, size_t count, row_maker *make, const void *argument) {
    size_t part_count = (count + ROWS_PER_PART - 1) / ROWS_PER_PART;
    AUTO_FREE struct table **parts = allocate_zeroed(part_count, sizeof(struct table *));
    output_write_parts(table->output, part_count, make_part,
                       &(struct row_making){table, count, make, argument, parts});
    // After a failure to write, the later parts were not made.
    for (size_t i = 0; i < part_count && parts[i]; i++) {
        text_grid_take_rows(&table->grid, &parts[i]->grid);
        table_destroy(parts[i]);
    }
    table->rows += count;
}

void table_end(struct table *table) {
    if (table->format == FORMAT_TEXT)
        text_grid_write(&table->grid, &table->style, table->output);
    else if (!table->rows)
        write_opening(table);
    if (table->format == FORMAT_JSON)
        buffer_append_string(&table->output->text, "\n]\n");
    table_destroy(table);
}
