// Rows and columns as text, CSV or JSON. Add the columns, then each row's cells from left to right,
// also for the columns that this format leaves out. CSV and JSON stream; text is aligned at the
// end.
#pragma once

#include "analyzer/output/output.h"
#include "src/slices.h"

enum column_kind {
    COLUMN_TEXT,
    COLUMN_COUNT,    // In text, with separators.
    COLUMN_ID,       // A pid or a CPU; -1 for NO_ID.
    COLUMN_DURATION, // Nanoseconds; in text, with a unit.
    COLUMN_NUMBER,   // For table_share and table_decimal.
};

struct column {
    const char *name;  // In CSV and JSON; NULL leaves it out of them.
    const char *title; // In text; NULL leaves it out.
    enum column_kind kind;
};

// The column if it is wanted, or else one that every format leaves out.
static inline struct column column_if(bool wanted, struct column column) {
    return wanted ? column : (struct column){nullptr, nullptr, column.kind};
}

// Writes what belongs under a row of text.
typedef void row_follower(void *argument, size_t row, struct output *output);

struct table_style {
    bool commented_titles; // The titles begin with '#', as perf's do.
    bool without_titles;
    row_follower *follow;
    void *argument;
};

struct table;

// `format` is FORMAT_TEXT, FORMAT_CSV or FORMAT_JSON. Only text has a style.
struct table *table_begin(struct output *output, enum format format, struct table_style style);
// Writes what is left, and frees the table.
void table_end(struct table *table);

// The strings outlive the table.
void table_add_columns(struct table *table, const struct column *columns, size_t count);
#define table_add_column(table, ...) table_add_columns(table, &(struct column){__VA_ARGS__}, 1)

// Adds the cells of the rows in a range. It runs on any worker.
typedef void row_maker(struct table *table, const void *argument, struct index_range rows);
// The quicker way to add many rows.
void table_add_rows(struct table *table, size_t count, row_maker *make, const void *argument);

void table_text(struct table *table, const char *text);
void table_number(struct table *table, uint64_t number);
// A percentage with two decimals.
void table_share(struct table *table, uint64_t part, uint64_t whole);
void table_decimal(struct table *table, double number, int decimals);
// No value: "-" in text, an empty cell in CSV, null in JSON.
void table_blank(struct table *table);
