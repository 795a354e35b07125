#include "analyzer/output/text_grid.h"

#include <wchar.h>

#include "analyzer/output/output_parts.h"
#include "src/escape.h"

#define GAP 2
#define NARROWEST_TEXT 12
// Off a terminal nothing is cut, but one long name does not push all rows apart.
#define WIDEST_PADDING 64
#define PART_SIZE (64 * KIB)

enum colour colour_of_share(double percent) {
    return percent >= 5 ? COLOUR_RED : percent >= 0.5 ? COLOUR_GREEN : COLOUR_NONE;
}

void append_coloured(struct output *output, enum colour colour, const char *text, size_t length) {
    if (output->colour && colour != COLOUR_NONE)
        buffer_format(&output->text, "\033[%dm%.*s\033[m", colour == COLOUR_RED ? 31 : 32,
                      (int)length, text);
    else
        buffer_append(&output->text, text, length);
}

// How wide the longest start of `text` is that fits in `limit` columns, and how many bytes it has.
static size_t measure(const char *text, size_t limit, size_t *bytes) {
    size_t width = plain_length(text, strnlen(text, limit));
    for (*bytes = width; text[*bytes];) {
        uint32_t code_point = (uint8_t)text[*bytes];
        size_t length = code_point < 0x80 ? 1 : max_u64(1, utf8_decode(text + *bytes, &code_point));
        int columns = code_point < 0x80 ? 1 : wcwidth((wchar_t)code_point);
        size_t wider = width + (columns < 0 ? 1 : (size_t)columns);
        if (wider > limit)
            break;
        width = wider;
        *bytes += length;
    }
    return width;
}

void text_grid_deinit(struct text_grid *grid) {
    vector_deinit(&grid->columns);
    vector_for_each (part, &grid->parts)
        buffer_deinit(part);
    vector_deinit(&grid->parts);
}

void text_grid_add_column(struct text_grid *grid, const char *title, bool is_text) {
    vector_push(&grid->columns, (struct grid_column){title, is_text, strlen(title)});
}

void text_grid_add_cell(struct text_grid *grid, const char *text, enum colour colour) {
    if (!grid->next_column && (!grid->parts.count || vector_last(&grid->parts)->size >= PART_SIZE))
        vector_push(&grid->parts, (struct buffer){});
    struct buffer *cells = vector_last(&grid->parts);
    struct grid_column *column = &grid->columns.items[grid->next_column++];
    if (grid->next_column == grid->columns.count)
        grid->next_column = 0;
    buffer_append_char(cells, (char)colour);
    size_t start = cells->size;
    escape_for_terminal(cells, text);
    size_t bytes;
    column->width = max_u64(column->width, measure(buffer_string(cells) + start, SIZE_MAX, &bytes));
    cells->size++;
}

void text_grid_take_rows(struct text_grid *grid, struct text_grid *from) {
    for (size_t i = 0; i < grid->columns.count; i++)
        grid->columns.items[i].width =
            max_u64(grid->columns.items[i].width, from->columns.items[i].width);
    vector_for_each (part, &from->parts)
        vector_push(&grid->parts, *part);
    from->parts.count = 0;
}

// Takes from the widest text until the row fits. The last column, mostly the one that matters
// most, may stay twice as wide as the others.
static void fit_to_width(struct text_grid *grid, size_t width) {
    size_t needed = 0;
    vector_for_each (column, &grid->columns) {
        column->width = min_u64(column->width, width);
        needed += column->width + (column == grid->columns.items ? 0 : GAP);
    }
    for (; needed > width; needed--) {
        struct grid_column *widest = nullptr;
        size_t greatest = 0;
        vector_for_each (column, &grid->columns) {
            size_t claim = column->width * (column == vector_last(&grid->columns) ? 1 : 2);
            if (column->is_text && column->width > NARROWEST_TEXT && claim > greatest)
                widest = column, greatest = claim;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

static void write_cell(const struct text_grid *grid, const struct grid_column *column,
                       const char *text, enum colour colour, struct output *output) {
    size_t bytes;
    size_t width = measure(text, output->width ? column->width : SIZE_MAX, &bytes);
    if (column != grid->columns.items)
        buffer_repeat(&output->text, ' ', GAP);
    if (!column->is_text)
        buffer_repeat(&output->text, ' ', column->width - min_u64(width, column->width));
    if (text[bytes]) {
        width = measure(text, column->width - 2, &bytes) + 2;
        buffer_format(&output->text, "%.*s..", (int)bytes, text);
    } else {
        append_coloured(output, colour, text, bytes);
    }
    if (column->is_text && column != vector_last(&grid->columns))
        buffer_repeat(&output->text, ' ', column->width - min_u64(width, column->width));
}

static void write_titles(const struct text_grid *grid, bool commented, struct output *output) {
    buffer_append_string(&output->text, commented ? "# " : "");
    vector_for_each (column, &grid->columns) {
        CLEANUP(buffer_deinit) struct buffer title = {};
        escape_for_terminal(&title, column->title);
        write_cell(grid, column, buffer_string(&title), COLOUR_NONE, output);
    }
    output_end_line(output);
}

struct grid_writing {
    const struct text_grid *grid;
    const struct table_style *style;
    size_t indent;
    size_t *rows_followed;
};

static void write_part(const void *argument, size_t part, struct output *output) {
    const struct grid_writing *writing = argument;
    const struct buffer *cells = &writing->grid->parts.items[part];
    for (const char *cell = (const char *)cells->bytes, *end = cell + cells->size; cell < end;) {
        buffer_repeat(&output->text, ' ', writing->indent);
        vector_for_each (column, &writing->grid->columns) {
            write_cell(writing->grid, column, cell + 1, (enum colour)cell[0], output);
            cell += strlen(cell) + 1;
        }
        output_end_line(output);
        if (writing->style->follow)
            writing->style->follow(writing->style->argument, (*writing->rows_followed)++, output);
    }
}

void text_grid_write(struct text_grid *grid, const struct table_style *style,
                     struct output *output) {
    struct grid_writing writing = {grid, style, style->commented_titles ? 2 : 0, &(size_t){}};
    if (output->width > writing.indent)
        fit_to_width(grid, output->width - writing.indent);
    vector_for_each (column, &grid->columns)
        if (!output->width && column->is_text)
            column->width = min_u64(column->width, WIDEST_PADDING);
    if (!style->without_titles)
        write_titles(grid, style->commented_titles, output);
    if (!style->follow) {
        output_write_parts(output, grid->parts.count, write_part, &writing);
        return;
    }
    // What follows a row may be too long to hold.
    for (size_t part = 0; part < grid->parts.count; part++)
        write_part(&writing, part, output);
}
