// The stat view: event counts with their rates, as perf stat prints them.
#include "analyzer/accounts/event_counts.h"
#include "analyzer/output/values.h"
#include "analyzer/views/account_settings.h"
#include "analyzer/views/views.h"

struct sheet {
    struct replay *replay;
    const struct event_counts *counts;
    struct account_options options;
    unsigned needs;
    uint64_t start; // Of the trace.
};

static uint64_t cycles_of(const struct event_counts *counts, const struct count_row *row) {
    for (size_t i = 0; i < counts->events.count; i++)
        if (counts->events.items[i].unit == UNIT_CYCLES)
            return tally_scaled(row->tallies.items[i]);
    return 0;
}

static void append_rate(struct buffer *out, double per_second) {
    static const char *const prefixes[] = {"", "K", "M", "G"};
    size_t prefix = 0;
    for (; per_second >= 1000 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
        per_second /= 1000;
    buffer_format(out, "# %8.3f %s/sec", per_second, prefixes[prefix]);
}

static void append_remark(struct buffer *out, const struct counted_event *event, struct tally tally,
                          double per_second, uint64_t cycles) {
    if (event->unit == UNIT_NS)
        buffer_format(out, "# %8.3f CPUs utilized", per_second / NS_PER_SECOND);
    else if (cycles && event->unit == UNIT_INSTRUCTIONS)
        buffer_format(out, "# %8.2f insn per cycle", ratio_of(tally_scaled(tally), cycles));
    else
        append_rate(out, per_second);
    if (event->source == FROM_SAMPLES)
        buffer_append_string(out, "  (from samples)");
    if (tally_is_partial(tally))
        buffer_format(out, "  (scaled from %.2f%%)",
                      percent_of(tally.counted_ns, tally.enabled_ns));
}

static void add_line(struct table *table, const struct sheet *sheet, const struct count_row *row,
                     size_t index) {
    const struct counted_event *event = &sheet->counts->events.items[index];
    struct time_span span = period_span(&sheet->counts->periods, row->period);
    struct tally tally = row->tallies.items[index];
    uint64_t count = tally_scaled(tally);
    double per_second = ratio_of(count, max_u64(1, span.to - span.from)) * NS_PER_SECOND;
    CLEANUP(buffer_deinit) struct buffer remark = {};
    table_decimal(table, (double)(span.from - sheet->start) / NS_PER_SECOND, 6);
    table_number(table, row->cpu);
    if (tally_is_partial(tally) && !tally.counted_ns) {
        buffer_append_string(&remark, "# not counted");
        per_second = ratio_of(0, 0);
        table_blank(table);
    } else {
        append_remark(&remark, event, tally, per_second, cycles_of(sheet->counts, row));
        if (event->unit == UNIT_NS)
            table_decimal(table, (double)count / NS_PER_MS, 2);
        else
            table_number(table, count);
    }
    table_text(table, event->unit == UNIT_NS ? "msec" : "");
    table_text(table, event->name);
    table_number(table, count);
    table_decimal(table, per_second, 3);
    table_number(table, span.to - span.from);
    table_decimal(
        table, tally_is_partial(tally) ? percent_of(tally.counted_ns, tally.enabled_ns) : 100, 2);
    table_text(table, catalog_name(sheet->replay->catalog, row->group));
    table_text(table, buffer_string(&remark));
}

static void write_counts(struct output *output, enum format format, const struct sheet *sheet) {
    const struct column columns[] = {
        column_if(sheet->options.interval_ns, (struct column){"time", "Time", COLUMN_NUMBER}),
        column_if(sheet->needs & NEED_CPU, (struct column){"cpu", "CPU", COLUMN_ID}),
        {nullptr, "             Count", COLUMN_COUNT},
        {nullptr, "", COLUMN_TEXT},
        {"event", "Event", COLUMN_TEXT},
        {"count", nullptr, COLUMN_COUNT},
        {"per_second", nullptr, COLUMN_NUMBER},
        {"elapsed_ns", nullptr, COLUMN_DURATION},
        {"counted_pct", nullptr, COLUMN_NUMBER},
        column_if(sheet->needs & NEED_CGROUP, grouping_column(sheet->options.grouping)),
        {nullptr, "Rate", COLUMN_TEXT},
    };
    struct table_style style = {.without_titles = !sheet->options.interval_ns && !sheet->needs};
    struct table *table = table_begin(output, format, style);
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    vector_for_each (row, &sheet->counts->rows)
        for (size_t event = 0; event < sheet->counts->events.count; event++)
            if (sheet->counts->events.items[event].source != UNAVAILABLE)
                add_line(table, sheet, row, event);
    table_end(table);
}

struct error *show_stat(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    CLEANUP(event_counts_deinit) struct event_counts counts;
    struct sheet sheet = {analysis->replays.items[0], &counts, account_options(settings),
                          sort_keys_needs(&settings->keys) | (settings->per_cpu ? NEED_CPU : 0)};
    RETURN_IF_ERROR(
        event_counts_init(&counts, sheet.replay, &sheet.options, sheet.needs, &analysis->notes));
    sheet.start = replay_span(sheet.replay).from;
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    bool as_text = settings->format == FORMAT_TEXT;
    if (as_text) {
        output_line(output, " Performance counter stats for '%s':", sheet.replay->trace->path);
        output_end_line(output);
    }
    write_counts(output, settings->format, &sheet);
    if (as_text) {
        output_end_line(output);
        output_line(output, "%18.9f seconds time elapsed",
                    (double)(counts.periods.span.to - counts.periods.span.from) / NS_PER_SECOND);
    }
    return nullptr;
}
