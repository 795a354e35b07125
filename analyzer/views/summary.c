// The summary view: one screen for someone who does not yet know what to ask.
#include "analyzer/output/values.h"
#include "analyzer/views/account_settings.h"
#include "analyzer/views/overview.h"
#include "analyzer/views/views.h"

static const struct column state_columns[] = {
    [FIGURE_CPU_NS] = {"cpu_ns", "CPU time", COLUMN_DURATION},
    [FIGURE_RUNNABLE_NS] = {"runnable_ns", "Runnable", COLUMN_DURATION},
    [FIGURE_THROTTLED_NS] = {"throttled_ns", "Throttled", COLUMN_DURATION},
    [FIGURE_BLOCKED_NS] = {"blocked_ns", "Blocked", COLUMN_DURATION},
};

static const char *name_of(const struct overview *overview, uint64_t name) {
    return catalog_name(overview->replay->catalog, (name_id)name);
}

// Of the CPU time whose holder is known.
static double busy_percent(const struct overview *overview) {
    const struct cgroup_accounts *accounts = &overview->accounts;
    uint64_t known_ns = accounts->cpus * overview->duration_ns - accounts->unknown_ns;
    return percent_of(known_ns - min_u64(known_ns, accounts->idle_ns), known_ns);
}

static double named_percent(const struct overview *overview) {
    const struct hist_flaws *flaws = &overview->profile.hist->flaws;
    uint64_t unnamed = flaws->unmapped;
    map_for_each (slot, &flaws->unnamed)
        unnamed += slot->value;
    return 100 - percent_of(unnamed, flaws->kept);
}

static bool is_complete(const struct overview *overview) {
    return !overview->replay->trace->damage->lines.count;
}

static void write_load(struct output *output, const struct overview *overview) {
    CLEANUP(buffer_deinit) struct buffer line = {};
    buffer_format(&line, "%s: %s", overview->replay->trace->path,
                  readable_duration(overview->duration_ns).text);
    uint32_t cpus = overview->accounts.cpus;
    if (cpus)
        buffer_format(&line, " on %u CPU%s, %.1f%% busy", cpus, cpus == 1 ? "" : "s",
                      busy_percent(overview));
    if (overview->cpu_ns && overview->duration_ns)
        buffer_format(&line, ". These tasks used %.2f CPUs",
                      ratio_of(overview->cpu_ns, overview->duration_ns));
    output_line(output, "%s.", buffer_string(&line));
}

static struct table *begin_section(struct output *output, const char *title) {
    output_end_line(output);
    output_line(output, "%s", title);
    return table_begin(output, FORMAT_TEXT, (struct table_style){.commented_titles = true});
}

static void write_groups(struct output *output, const struct overview *overview) {
    struct table *table = begin_section(output, "Who wanted a CPU (waits are summed over threads)");
    table_add_columns(table, state_columns, ARRAY_SIZE(state_columns));
    struct column name = grouping_column(overview->options.grouping);
    table_add_columns(table, &name, 1);
    vector_for_each (busy, &overview->groups) {
        for (size_t i = 0; i < ARRAY_SIZE(state_columns); i++)
            table_number(table, busy->figures[i]);
        table_text(table, name_of(overview, busy->group->label));
    }
    table_end(table);
}

static void write_functions(struct output *output, const struct overview *overview) {
    AUTO_FREE char *title =
        string_format("Hottest functions (%s)", name_of(overview, overview->functions->event));
    struct table *table = begin_section(output, title);
    table_add_column(table, nullptr, "Overhead", COLUMN_NUMBER);
    table_add_column(table, nullptr, "Shared Object", COLUMN_TEXT);
    table_add_column(table, nullptr, "Symbol", COLUMN_TEXT);
    vector_for_each (entry, &overview->functions->entries) {
        table_share(table, entry->self.weight, overview->functions->whole);
        table_text(table, name_of(overview, entry->values[1]));
        table_text(table, name_of(overview, entry->values[0]));
    }
    table_end(table);
}

static void write_worst_interval(struct output *output, const struct overview *overview) {
    const uint64_t *figures = overview->worst_victim.figures;
    output_line(
        output, "Worst interval: %.9g s to %.9g s. Tasks waited %s for a CPU, %s %s.",
        (double)overview->worst.from / NS_PER_SECOND, (double)overview->worst.to / NS_PER_SECOND,
        readable_duration(overview->worst_wait_ns).text,
        figures[FIGURE_THROTTLED_NS] > figures[FIGURE_RUNNABLE_NS] ? "longest under the quota on"
                                                                   : "longest in",
        name_of(overview, overview->worst_victim.group->label));
}

static void write_quality(struct output *output, const struct overview *overview) {
    CLEANUP(buffer_deinit) struct buffer line = {};
    buffer_format(&line, "Quality: %s, %s records lost",
                  is_complete(overview) ? "complete" : "cut short or damaged",
                  grouped_number(overview->profile.lost_records).text);
    if (overview->functions)
        buffer_format(&line, ", %.1f%% of the weight named", named_percent(overview));
    output_line(output, "%s.", buffer_string(&line));
    const char *left_out = trace_property(overview->replay->trace, "left_out");
    if (*left_out)
        output_line(output, "Not recorded: %s", left_out);
}

static void write_text(struct output *output, const struct overview *overview) {
    write_load(output, overview);
    if (overview->groups.count)
        write_groups(output, overview);
    if (overview->functions)
        write_functions(output, overview);
    output_end_line(output);
    if (overview->worst_wait_ns)
        write_worst_interval(output, overview);
    write_quality(output, overview);
    output_end_line(output);
    output_line(output, "Next:");
    size_t width = 0;
    vector_for_each (advice, &overview->advice)
        width = max_u64(width, strlen(advice->command));
    vector_for_each (advice, &overview->advice)
        output_line(output, "  %-*s  # %s", (int)width, advice->command, advice->purpose);
}

// The caller adds the value.
static struct table *begin_row(struct table *table, const char *section, const char *name,
                               const char *measure) {
    table_text(table, section);
    table_text(table, name);
    table_text(table, measure);
    return table;
}

static void add_load_rows(struct table *table, const struct overview *overview) {
    table_number(begin_row(table, "load", "", "duration_ns"), overview->duration_ns);
    if (overview->cpu_ns)
        table_number(begin_row(table, "load", "", "cpu_ns"), overview->cpu_ns);
    if (overview->accounts.cpus) {
        table_number(begin_row(table, "load", "", "cpus"), overview->accounts.cpus);
        table_decimal(begin_row(table, "load", "", "busy_pct"), busy_percent(overview), 2);
    }
    const char *section = grouping_column(overview->options.grouping).name;
    vector_for_each (busy, &overview->groups)
        for (size_t i = 0; i < ARRAY_SIZE(state_columns); i++)
            table_number(begin_row(table, section, name_of(overview, busy->group->name),
                                   state_columns[i].name),
                         busy->figures[i]);
}

static void write_data(struct output *output, enum format format, const struct overview *overview) {
    struct table *table = table_begin(output, format, (struct table_style){});
    const struct column columns[] = {
        {"section"}, {"name"}, {"measure"}, {"value", nullptr, COLUMN_COUNT}};
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    add_load_rows(table, overview);
    if (overview->functions)
        vector_for_each (entry, &overview->functions->entries)
            table_share(
                begin_row(table, "function", name_of(overview, entry->values[0]), "self_pct"),
                entry->self.weight, overview->functions->whole);
    if (overview->worst_wait_ns) {
        const char *victim = name_of(overview, overview->worst_victim.group->name);
        table_number(begin_row(table, "worst", victim, "from_ns"), overview->worst.from);
        table_number(begin_row(table, "worst", victim, "to_ns"), overview->worst.to);
        table_number(begin_row(table, "worst", victim, "wait_ns"), overview->worst_wait_ns);
    }
    table_number(begin_row(table, "quality", "", "complete"), is_complete(overview));
    table_number(begin_row(table, "quality", "", "lost"), overview->profile.lost_records);
    if (overview->functions)
        table_decimal(begin_row(table, "quality", "", "named_pct"), named_percent(overview), 2);
    vector_for_each (advice, &overview->advice)
        table_text(begin_row(table, "next", advice->purpose, "command"), advice->command);
    table_end(table);
}

struct error *show_summary(struct analysis *analysis) {
    CLEANUP(overview_deinit) struct overview overview;
    RETURN_IF_ERROR(overview_init(&overview, analysis));
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    if (analysis->settings->format == FORMAT_TEXT)
        write_text(output, &overview);
    else
        write_data(output, analysis->settings->format, &overview);
    return nullptr;
}
