// Reads our CSV output back, strictly by RFC 4180. A missing column or row fails the test.
#pragma once

#include "tests/support/testing.h"

struct csv {
    size_t columns;
    size_t rows; // Without the header.
    char **cells;
};

struct csv csv_parse(const char *text);
const char *csv_text(const struct csv *csv, size_t row, const char *column);
uint64_t csv_number(const struct csv *csv, size_t row, const char *column);
// The first row whose cell in `column` is `value`.
size_t csv_row(const struct csv *csv, const char *column, const char *value);
// The sum of `summed` over the rows whose cell in `column` is `value`; over all if that is NULL.
uint64_t csv_sum(const struct csv *csv, const char *summed, const char *column, const char *value);

// The weight of the folded lines that contain `part`.
uint64_t folded_weight(const char *folded, const char *part);
// The same as a fraction of all lines.
double folded_share(const char *folded, const char *part);
