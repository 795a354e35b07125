// The cgroups view: time, switches and counters, as a tree.
#include "analyzer/accounts/caveats.h"
#include "analyzer/accounts/cgroup_accounts.h"
#include "analyzer/output/values.h"
#include "analyzer/views/account_settings.h"
#include "analyzer/views/views.h"

#define INDENT 2

struct sheet {
    struct replay *replay;
    const struct cgroup_accounts *accounts;
    struct account_options options;
    size_t cycles; // These two are figures, or 0.
    size_t instructions;
    uint32_t top_depth; // Of the tree at hand.
    uint64_t start;     // Of the trace.
};

static size_t find_counter(const struct cgroup_accounts *accounts,
                           bool (*is_wanted)(const struct event *event)) {
    for (size_t i = 0; i < accounts->counter_count; i++)
        if (is_wanted(accounts->counters[i]))
            return FIGURE_FIRST_COUNTER + i;
    return 0;
}

static void write_header(struct output *output, const struct sheet *sheet) {
    const struct cgroup_accounts *accounts = sheet->accounts;
    uint64_t duration = accounts->periods.span.to - accounts->periods.span.from;
    AUTO_FREE char *cpus =
        string_format(" on %u CPU%s", accounts->cpus, accounts->cpus == 1 ? "" : "s");
    output_line(output, "# %s: %s%s", sheet->replay->trace->path, readable_duration(duration).text,
                accounts->cpus ? cpus : "");
    output_line(output, "# %sWaits are summed over threads.",
                sheet->options.grouping == BY_CGROUP ? "A row includes those below it. " : "");
    if (!accounts->cpus)
        output_line(output, "# Only the recorded tasks count; cgrec -a records all.");
    if (hierarchy_is_empty(sheet->replay))
        output_line(output, "# The perf_event hierarchy is empty, so / stands for every task.");
    if (accounts->multiplexed)
        output_line(output,
                    "# The counters shared the PMU, and are scaled up from the time counted.");
    output_line(output, "#");
}

static void add_columns(struct table *table, const struct sheet *sheet) {
    const struct cgroup_accounts *accounts = sheet->accounts;
    bool nested = sheet->options.grouping == BY_CGROUP;
    struct column group = grouping_column(sheet->options.grouping);
    const struct column columns[] = {
        column_if(sheet->options.interval_ns, (struct column){"time", "Time", COLUMN_NUMBER}),
        {group.name, nullptr, COLUMN_TEXT},
        {nullptr, "CPUs", COLUMN_NUMBER},
        {"cpu_ns", "CPU time", COLUMN_DURATION},
        {"self_cpu_ns", nullptr, COLUMN_DURATION},
        {"runnable_ns", "Runnable", COLUMN_DURATION},
        {"throttled_ns", "Throttled", COLUMN_DURATION},
        {"context_switches", "Switches", COLUMN_COUNT},
        {"cgroup_switches", "Cgroup sw.", COLUMN_COUNT},
    };
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    for (size_t i = 0; i < accounts->counter_count; i++)
        table_add_column(table, accounts->counters[i]->name, accounts->counters[i]->name,
                         COLUMN_COUNT);
    if (sheet->cycles && sheet->instructions)
        table_add_column(table, "ipc", "IPC", COLUMN_NUMBER);
    if (accounts->multiplexed)
        table_add_column(table, "counted_pct", "Counted", COLUMN_NUMBER);
    table_add_column(table, sheet->options.interval_ns ? nullptr : "blocked_ns", nullptr,
                     COLUMN_DURATION);
    table_add_column(table, nested ? "container" : nullptr, nullptr, COLUMN_TEXT);
    table_add_column(table, nested ? "pod" : nullptr, nullptr, COLUMN_TEXT);
    table_add_column(table, nullptr, group.title, COLUMN_TEXT);
}

static void append_label(struct buffer *out, struct sheet *sheet, const struct cgroup_row *row) {
    if (row->is_top)
        sheet->top_depth = row->group.depth;
    buffer_repeat(out, ' ', (size_t)INDENT * (row->group.depth - sheet->top_depth));
    group_append_label(out, sheet->replay->catalog, &row->group, row->is_top);
}

static void add_counter_cells(struct table *table, const struct sheet *sheet,
                              const uint64_t *figures) {
    bool multiplexed = sheet->accounts->multiplexed;
    for (size_t i = 0; i < sheet->accounts->counter_count; i++) {
        if (multiplexed && !figures[FIGURE_COUNTED_NS])
            table_blank(table);
        else
            table_number(table, figures[FIGURE_FIRST_COUNTER + i]);
    }
    if (sheet->cycles && sheet->instructions)
        table_decimal(table, ratio_of(figures[sheet->instructions], figures[sheet->cycles]), 2);
    if (multiplexed)
        table_decimal(table, percent_of(figures[FIGURE_COUNTED_NS], figures[FIGURE_CPU_NS]), 2);
}

static void add_row(struct table *table, struct sheet *sheet, const struct cgroup_row *row) {
    const struct catalog *catalog = sheet->replay->catalog;
    const uint64_t *figures = row->figures;
    struct time_span span = period_span(&sheet->accounts->periods, row->period);
    table_decimal(table, (double)(span.from - sheet->start) / NS_PER_SECOND, 6);
    table_text(table, catalog_name(catalog, row->group.name));
    table_decimal(table, ratio_of(figures[FIGURE_CPU_NS], span.to - span.from), 2);
    table_number(table, figures[FIGURE_CPU_NS]);
    table_number(table, row->self_cpu_ns);
    table_number(table, figures[FIGURE_RUNNABLE_NS]);
    table_number(table, figures[FIGURE_THROTTLED_NS]);
    table_number(table, figures[FIGURE_CONTEXT_SWITCHES]);
    if (sheet->accounts->knows_cgroup_switches)
        table_number(table, figures[FIGURE_CGROUP_SWITCHES]);
    else
        table_blank(table);
    add_counter_cells(table, sheet, figures);
    table_number(table, figures[FIGURE_BLOCKED_NS]);
    table_text(table, catalog_name(catalog, row->group.names.container));
    table_text(table, catalog_name(catalog, row->group.names.pod));
    CLEANUP(buffer_deinit) struct buffer label = {};
    append_label(&label, sheet, row);
    table_text(table, buffer_string(&label));
}

struct error *show_cgroups(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    CLEANUP(cgroup_accounts_deinit) struct cgroup_accounts accounts;
    struct sheet sheet = {analysis->replays.items[0], &accounts, account_options(settings)};
    RETURN_IF_ERROR(
        cgroup_accounts_init(&accounts, sheet.replay, &sheet.options, &analysis->notes));
    sheet.cycles = find_counter(&accounts, event_counts_cycles);
    sheet.instructions = find_counter(&accounts, event_counts_instructions);
    if (!accounts.rows.count)
        notes_add(&analysis->notes, "nothing that passes the filters ran or waited for a CPU");
    sheet.start = replay_span(sheet.replay).from;
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    if (settings->format == FORMAT_TEXT)
        write_header(output, &sheet);
    struct table *table =
        table_begin(output, settings->format, (struct table_style){.commented_titles = true});
    add_columns(table, &sheet);
    const cgroup_row_vector *rows =
        sheet.options.interval_ns ? &accounts.period_rows : &accounts.rows;
    vector_for_each (row, rows)
        add_row(table, &sheet, row);
    table_end(table);
    return nullptr;
}
