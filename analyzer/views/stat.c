// The stat view: event counts with their rates, as perf stat prints them.
#include "analyzer/output/table.h"
#include "analyzer/output/values.h"
#include "analyzer/views/event_counts.h"
#include "analyzer/views/views.h"

struct stat_line {
    const struct event_counts *counts;
    const struct count_row *row;
    size_t event;
    uint64_t count;
    uint64_t elapsed_ns;
};

static uint64_t count_named(const struct stat_line *line, const char *name) {
    return event_count(line->counts, line->row, event_counts_find(line->counts, name));
}

static double per_second(const struct stat_line *line) {
    return (double)line->count * NS_PER_SECOND / (double)max_u64(1, line->elapsed_ns);
}

static void append_remark(struct buffer *out, const struct stat_line *line) {
    const struct counted_event *event = &line->counts->events.items[line->event];
    double rate = per_second(line);
    uint64_t cycles = count_named(line, "cycles");
    if (event->is_time)
        buffer_format(out, "# %8.3f CPUs utilized", rate / NS_PER_SECOND);
    else if (cycles && strcmp(event->name, "instructions") == 0)
        buffer_format(out, "# %8.2f insn per cycle", (double)line->count / (double)cycles);
    else
        buffer_format(out, "# %8.3f %s/sec",
                      rate / (rate >= 1e9   ? 1e9
                              : rate >= 1e6 ? 1e6
                              : rate >= 1e3 ? 1e3
                                            : 1),
                      rate >= 1e9   ? "G"
                      : rate >= 1e6 ? "M"
                      : rate >= 1e3 ? "K"
                                    : "");
    if (event->source == FROM_SAMPLES)
        buffer_append_string(out, "  (from samples)");
    if (event->counted_ns && event->counted_ns < event->enabled_ns)
        buffer_format(out, "  (scaled from %.2f%%)",
                      percent_of(event->counted_ns, event->enabled_ns));
}

static void add_line(struct table *table, const struct stat_line *line, uint64_t start_ns) {
    const struct counted_event *event = &line->counts->events.items[line->event];
    CLEANUP(buffer_deinit) struct buffer remark = {0};
    append_remark(&remark, line);
    table_decimal(table, (double)start_ns / NS_PER_SECOND, 6);
    table_number(table, line->row->cpu);
    if (event->is_time)
        table_decimal(table, (double)line->count / NS_PER_MS, 2);
    else
        table_number(table, line->count);
    table_text(table, event->is_time ? "msec" : "");
    table_text(table, event->name);
    table_number(table, line->count);
    table_decimal(table, per_second(line), 3);
    table_number(table, line->elapsed_ns);
    table_decimal(table, event->counted_ns ? percent_of(event->counted_ns, event->enabled_ns) : 100,
                  2);
    table_text(table, buffer_string(&remark));
}

static void write_counts(struct output *output, enum format format,
                         const struct event_counts *counts, bool by_period, uint64_t start) {
    const struct column columns[] = {
        {by_period ? "time" : NULL, by_period ? "Time" : NULL, COLUMN_NUMBER},
        {counts->by_cpu ? "cpu" : NULL, counts->by_cpu ? "CPU" : NULL, COLUMN_ID},
        {NULL, "             Count", COLUMN_COUNT},
        {NULL, "", COLUMN_TEXT},
        {"event", "Event", COLUMN_TEXT},
        {"count", NULL, COLUMN_COUNT},
        {"per_second", NULL, COLUMN_NUMBER},
        {"elapsed_ns", NULL, COLUMN_DURATION},
        {"counted_pct", NULL, COLUMN_NUMBER},
        {NULL, "Rate", COLUMN_TEXT},
    };
    struct table *table = table_begin(
        output, format, (struct table_style){.without_titles = !by_period && !counts->by_cpu});
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    vector_for_each (row, &counts->rows) {
        struct time_span span = period_span(&counts->periods, row->period);
        for (size_t event = 0; event < counts->events.count; event++)
            if (counts->events.items[event].source != UNAVAILABLE)
                add_line(table,
                         &(struct stat_line){counts, row, event, event_count(counts, row, event),
                                             span.to - span.from},
                         span.from - start);
    }
    table_end(table);
}

struct error *show_stat(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct replay *replay = analysis->replays.items[0];
    bool sorts_by_cpu = sort_keys_find(&settings->keys, "cpu") >= 0;
    if (settings->keys.count > sorts_by_cpu)
        return error_wrong_call("stat splits only by cpu and by -I; the cgroups and threads views "
                                "split by task");
    CLEANUP(event_counts_deinit) struct event_counts counts;
    RETURN_IF_ERROR(event_counts_init(&counts, analysis, settings->per_cpu || sorts_by_cpu));
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    bool as_text = settings->format == FORMAT_TEXT;
    if (as_text) {
        output_line(output, " Performance counter stats for '%s':", replay->trace->path);
        output_end_line(output);
    }
    write_counts(output, settings->format, &counts, settings->interval_ns,
                 replay_span(replay).from);
    if (as_text) {
        output_end_line(output);
        output_line(output, "%18.9f seconds time elapsed",
                    (double)(counts.periods.span.to - counts.periods.span.from) / NS_PER_SECOND);
    }
    return NULL;
}
