#include "analyzer/output/diff_rows.h"

#include <math.h>

#include "analyzer/output/report_rows.h"
#include "analyzer/output/values.h"

#define CHANCE_DECIMALS 6

// Rounded first, so that nothing reads as -0.00.
static void add_delta(struct table *table, enum format format, const struct change *change) {
    double delta = round(change->delta_percent * 100) / 100 + 0.0;
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%+.2f%% %s", delta, change->is_noise ? NOISE_MARK : " ");
    if (format == FORMAT_TEXT)
        table_text(table, text.text);
    else
        table_decimal(table, delta, 2);
}

void write_diff_rows(struct output *output, enum format format, const struct comparison *comparison,
                     bool weight_is_time, bool shows_samples) {
    enum column_kind weight_kind = weight_is_time ? COLUMN_DURATION : COLUMN_COUNT;
    const struct column columns[] = {
        {"before_pct", "Before", COLUMN_NUMBER},
        {"after_pct", "After", COLUMN_NUMBER},
        {"delta_pct", "Delta  ", COLUMN_NUMBER},
        {"noise", nullptr, COLUMN_COUNT},
        {"p_value", nullptr, COLUMN_NUMBER},
        {"before", "Was", weight_kind},
        {"after", "Is", weight_kind},
        {"before_samples", shows_samples ? "Samples before" : nullptr, COLUMN_COUNT},
        {"after_samples", shows_samples ? "Samples after" : nullptr, COLUMN_COUNT},
    };
    const struct hist *hist = comparison->sides[AFTER].hist;
    struct table *table =
        table_begin(output, format, (struct table_style){.commented_titles = true});
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    add_sort_key_columns(table, &hist->options.keys);
    vector_for_each (change, &comparison->changes) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            table_share(table, change->weights[side], comparison->sides[side].table->whole);
        add_delta(table, format, change);
        table_number(table, change->is_noise);
        table_decimal(table, change->chance, CHANCE_DECIMALS);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            table_number(table, change->weights[side]);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            table_number(table, change->self[side].samples);
        add_sort_key_cells(table, hist, change->values);
    }
    table_end(table);
}
