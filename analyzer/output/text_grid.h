// Cells of text, held until all are known, and then written in aligned columns.
#pragma once

#include "analyzer/output/table.h"

struct grid_column {
    const char *title;
    bool is_text; // Aligned left, and shortened where the terminal is too narrow.
    size_t width;
};

struct text_grid {
    VECTOR(struct grid_column) columns;
    VECTOR(struct buffer) parts; // Whole rows. For each cell: its colour, its text and a NUL.
    size_t next_column;
};

enum colour {
    COLOUR_NONE = 1,
    COLOUR_GREEN,
    COLOUR_RED,
};

// The colour that draws the eye to a share of this size.
enum colour colour_of_share(double percent);
void append_coloured(struct output *output, enum colour colour, const char *text, size_t length);

void text_grid_deinit(struct text_grid *grid);
void text_grid_add_column(struct text_grid *grid, const char *title, bool is_text);
// Escapes the text.
void text_grid_add_cell(struct text_grid *grid, const char *text, enum colour colour);
// Moves the rows of a grid with the same columns to the end of this one.
void text_grid_take_rows(struct text_grid *grid, struct text_grid *from);
void text_grid_write(struct text_grid *grid, const struct table_style *style,
                     struct output *output);
