#include "tests/support/csv.h"

#include "src/buffer.h"

static char *take_cell(const char **text) {
    CLEANUP(buffer_deinit) struct buffer cell = {};
    const char *next = *text;
    if (*next == '"') {
        for (next++; *next != '"' || next[1] == '"'; next += *next == '"' ? 2 : 1) {
            assert_true(*next);
            buffer_append_char(&cell, *next);
        }
        next++;
    } else {
        size_t length = strcspn(next, ",\r\n\"");
        buffer_append(&cell, next, length);
        next += length;
    }
    *text = next + (*next == '\r');
    assert_true(**text == ',' || **text == '\n');
    return arena_copy_string(test_arena(), buffer_string(&cell), cell.size);
}

struct csv csv_parse(const char *text) {
    AUTO_VECTOR VECTOR(char *) cells = {};
    struct csv csv = {};
    size_t lines = 0;
    while (*text) {
        vector_push(&cells, take_cell(&text));
        if (*text++ != '\n')
            continue;
        if (!lines++)
            csv.columns = cells.count;
        assert_int_equal(cells.count, lines * csv.columns);
    }
    assert_true(lines);
    csv.rows = lines - 1;
    csv.cells = arena_copy(test_arena(), cells.items, cells.count * sizeof *cells.items);
    return csv;
}

const char *csv_text(const struct csv *csv, size_t row, const char *column) {
    assert_true(row < csv->rows);
    for (size_t i = 0; i < csv->columns; i++)
        if (strcmp(csv->cells[i], column) == 0)
            return csv->cells[(row + 1) * csv->columns + i];
    fail_msg("no column named %s", column);
    return "";
}

uint64_t csv_number(const struct csv *csv, size_t row, const char *column) {
    const char *text = csv_text(csv, row, column);
    assert_true(*text && !text[strspn(text, "0123456789")]);
    return strtoull(text, nullptr, 10);
}

size_t csv_row(const struct csv *csv, const char *column, const char *value) {
    for (size_t row = 0; row < csv->rows; row++)
        if (strcmp(csv_text(csv, row, column), value) == 0)
            return row;
    fail_msg("no row whose %s is %s", column, value);
    return 0;
}

uint64_t csv_sum(const struct csv *csv, const char *summed, const char *column, const char *value) {
    uint64_t sum = 0;
    for (size_t row = 0; row < csv->rows; row++)
        if (!column || strcmp(csv_text(csv, row, column), value) == 0)
            sum += csv_number(csv, row, summed);
    return sum;
}

uint64_t folded_weight(const char *folded, const char *part) {
    uint64_t sum = 0;
    for (const char *end; (end = strchr(folded, '\n')); folded = end + 1) {
        size_t length = (size_t)(end - folded);
        const char *space = memrchr(folded, ' ', length);
        if (!space)
            fail_msg("a folded line has no weight");
        else if (memmem(folded, length, part, strlen(part)))
            sum += strtoull(space + 1, nullptr, 10);
    }
    return sum;
}

double folded_share(const char *folded, const char *part) {
    return (double)folded_weight(folded, part) / (double)folded_weight(folded, "");
}
