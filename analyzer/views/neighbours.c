// The neighbours view: who held the CPU while whom waited for it.
#include "analyzer/accounts/neighbours.h"

#include "analyzer/output/values.h"
#include "analyzer/views/account_settings.h"
#include "analyzer/views/views.h"

// For each victim, in text.
#define USUAL_CULPRITS 8

struct sheet {
    struct replay *replay;
    const struct neighbours *neighbours;
    bool split;
    unsigned needs;
    uint64_t start; // Of the trace.
};

static void write_header(struct output *output, const struct sheet *sheet) {
    static const char *const legend[] = {
        [CULPRIT_SELF] = "[self]: its own threads",
        [CULPRIT_THROTTLED] = "[throttled]: its CPU quota, or that of a cgroup above it",
        [CULPRIT_UNDETERMINED] = "[undetermined]: a quota or a neighbour; the trace fits both",
        [CULPRIT_IDLE] = "[idle]: a CPU that had yet to wake up",
        [CULPRIT_UNKNOWN] = "[unknown]: the trace does not tell"};
    struct time_span span = sheet->neighbours->periods.span;
    output_line(output, "# %s: %s. Waits for a CPU are summed over threads.",
                sheet->replay->trace->path, readable_duration(span.to - span.from).text);
    for (enum culprit_kind kind = CULPRIT_SELF; kind <= CULPRIT_UNKNOWN; kind++)
        if (sheet->neighbours->blame.kinds >> kind & 1)
            output_line(output, "# %s", legend[kind]);
    output_line(output, "#");
}

static void add_columns(struct table *table, const struct sheet *sheet) {
    const struct column columns[] = {
        column_if(sheet->split, (struct column){"time", "Time", COLUMN_NUMBER}),
        {nullptr, "Waited", COLUMN_DURATION},
        {nullptr, "Share", COLUMN_NUMBER},
        {nullptr, "Victim", COLUMN_TEXT},
        {nullptr, "Culprit", COLUMN_TEXT},
        {"victim", nullptr, COLUMN_TEXT},
        {"culprit", nullptr, COLUMN_TEXT},
        {"wait_ns", nullptr, COLUMN_DURATION},
        {"wait_pct", nullptr, COLUMN_NUMBER},
        column_if(sheet->needs & NEED_CPU, (struct column){"cpu", "CPU", COLUMN_ID}),
        column_if(sheet->needs & NEED_PID, (struct column){"pid", "Pid", COLUMN_ID}),
        column_if(sheet->needs & NEED_TID, (struct column){"tid", "Tid", COLUMN_ID}),
        column_if(sheet->needs & NEED_COMM, (struct column){"comm", "Command", COLUMN_TEXT}),
    };
    table_add_columns(table, columns, ARRAY_SIZE(columns));
}

static void add_row(struct table *table, const struct sheet *sheet,
                    const struct neighbour_row *row) {
    const struct catalog *catalog = sheet->replay->catalog;
    uint64_t start = period_span(&sheet->neighbours->periods, row->period).from;
    table_decimal(table, (double)(start - sheet->start) / NS_PER_SECOND, 6);
    table_number(table, row->wait_ns);
    table_share(table, row->wait_ns, row->victim_wait_ns);
    const name_id names[] = {row->victim_label, row->culprit_label, row->victim, row->culprit};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        table_text(table, catalog_name(catalog, names[i]));
    table_number(table, row->wait_ns);
    table_share(table, row->wait_ns, row->victim_wait_ns);
    const uint32_t ids[] = {row->cpu, row->pid, row->tid};
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        if (ids[i] == NO_ID)
            table_blank(table);
        else
            table_number(table, ids[i]);
    }
    if (row->comm)
        table_text(table, catalog_name(catalog, row->comm));
    else
        table_blank(table);
}

// The culprits that are not listed share a row, so that each victim's still add up.
static void add_victims(struct table *table, const struct sheet *sheet, uint64_t most,
                        struct threshold limit) {
    const struct blame *blame = &sheet->neighbours->blame;
    AUTO_VECTOR neighbour_row_vector rows = {};
    vector_for_each (grievance, &blame->grievances) {
        blame_list_rows(blame, grievance, &rows);
        struct neighbour_row rest = rows.items[0];
        rest.wait_ns = rest.comm = 0;
        rest.cpu = rest.pid = rest.tid = NO_ID;
        for (size_t rank = 0; rank < rows.count; rank++) {
            const struct neighbour_row *row = &rows.items[rank];
            if (rank < most && threshold_admits(limit, row->wait_ns, row->victim_wait_ns))
                add_row(table, sheet, row);
            else
                rest.wait_ns += row->wait_ns;
        }
        rest.culprit = rest.culprit_label = catalog_add_name(sheet->replay->catalog, "[others]");
        if (rest.wait_ns)
            add_row(table, sheet, &rest);
    }
}

struct error *show_neighbours(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct account_options options = account_options(settings);
    CLEANUP(neighbours_deinit) struct neighbours neighbours;
    struct sheet sheet = {analysis->replays.items[0], &neighbours, options.interval_ns,
                          sort_keys_needs(&settings->keys)};
    RETURN_IF_ERROR(
        neighbours_init(&neighbours, sheet.replay, &options, sheet.needs, &analysis->notes));
    if (!neighbours.blame.kinds)
        notes_add(&analysis->notes, "nothing that passes the filters waited for a CPU");
    sheet.start = replay_span(sheet.replay).from;
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    bool as_text = settings->format == FORMAT_TEXT;
    if (as_text)
        write_header(output, &sheet);
    struct table *table =
        table_begin(output, settings->format, (struct table_style){.commented_titles = true});
    add_columns(table, &sheet);
    add_victims(table, &sheet,
                settings->top ? settings->top
                : as_text     ? USUAL_CULPRITS
                              : UINT64_MAX,
                settings->percent_limit);
    table_end(table);
    return nullptr;
}
