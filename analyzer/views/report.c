// The report view: hist entries, heaviest first.
#include "analyzer/output/folded_text.h"
#include "analyzer/output/report_rows.h"
#include "analyzer/output/values.h"
#include "analyzer/views/entry_work.h"
#include "analyzer/views/profile.h"
#include "analyzer/views/views.h"

static void write_trace_header(struct output *output, const struct analysis *analysis,
                               const struct profile *profile) {
    const char *path = analysis->replays.items[0]->trace->path;
    struct short_text duration = readable_duration(profile->duration_ns);
    if (analysis->replays.count == 1)
        output_line(output, "# %s: %s (for an overview: cganalyze summary)", path, duration.text);
    else
        output_line(output, "# %zu traces: %s in all", analysis->replays.count, duration.text);
}

static void write_table_header(struct output *output, const struct report_layout *layout,
                               const struct hist_table *table, uint64_t never_ran) {
    uint64_t weight = table->all.weight;
    const char *event = catalog_name(layout->hist->catalog, table->event);
    struct short_text total =
        layout->weight_is_time ? readable_duration(weight) : grouped_number(weight);
    if (layout->shows_mispredicted)
        output_line(output, "# %s: %s branches", event, grouped_number(weight).text);
    else if (layout->hist->options.weighed == WEIGH_SAMPLES)
        output_line(output, "# %s: %s samples, %s%s", event,
                    grouped_number(table->all.samples).text, total.text,
                    layout->weight_is_time ? "" : " events");
    else
        output_line(output, "# %s: %s, summed over threads", event, total.text);
    if (never_ran)
        output_line(output, "# %s thread%s never ran; --sort tid,comm,syscall,caller shows where",
                    grouped_number(never_ran).text, never_ran == 1 ? "" : "s");
    if (table->idle.samples)
        output_line(output, "# Idle: %.2f%% of all, left out below (--idle counts it)",
                    percent_of(table->idle.weight, table->idle.weight + weight));
    if (table->kept.weight != weight)
        output_line(output, "# The filters keep %.2f%%%s", percent_of(table->kept.weight, weight),
                    layout->hist->options.relative ? ", and shares are of that" : "");
    if (layout->ipc && ipc_description(layout->ipc))
        output_line(output, "# %s", ipc_description(layout->ipc));
    output_line(output, "#");
}

static void write_text(struct output *output, const struct analysis *analysis,
                       const struct profile *profile, struct report_layout layout) {
    write_trace_header(output, analysis, profile);
    vector_for_each (table, &profile->hist->tables) {
        if (table != profile->hist->tables.items)
            output_end_line(output);
        layout.weight_is_time = map_get(&profile->timed_events, table->event);
        write_table_header(output, &layout, table, profile->never_ran);
        if (analysis->settings->hierarchy) {
            AUTO_VECTOR hierarchy_row_vector rows = {};
            list_hierarchy(profile->hist, table, analysis->settings->percent_limit, &rows);
            write_report_hierarchy(output, &layout, table, &rows);
        } else {
            write_report_text(output, &layout, table);
        }
    }
}

static struct error *resort_and_write(struct analysis *analysis, const struct profile *profile) {
    const struct settings *settings = analysis->settings;
    CLEANUP(entry_work_deinit) struct entry_work work;
    RETURN_IF_ERROR(entry_work_init(&work, analysis, profile->hist));
    RETURN_IF_ERROR(entry_work_resort(&work, &analysis->notes));
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    struct report_layout layout = {profile->hist, work.graphs, settings->shows_samples,
                                   settings->shows_weight || settings->weighed != WEIGH_SAMPLES};
    layout.ipc = work.ipc;
    layout.shows_mispredicted = settings->branches;
    if (settings->format == FORMAT_TEXT)
        write_text(output, analysis, profile, layout);
    else
        write_report_data(output, settings->format, &layout);
    return nullptr;
}

enum sample_detail report_detail(const struct settings *settings) {
    if (!(TABLE_FORMATS >> settings->format & 1))
        return WHOLE_SAMPLES;
    struct hist_options options = profile_options(settings, default_sort_keys(settings));
    return profile_detail(settings, &options);
}

static struct error *show_entries(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    bool as_text = settings->format == FORMAT_TEXT;
    struct hist_options options = profile_options(settings, default_sort_keys(settings));
    // Whoever names keys or threads wants to see them.
    options.folds_never_ran = as_text && !settings->keys.count && !settings->children &&
                              !settings->tasks.tids.count && !settings->tasks.comms.count;
    // A level adds up all its entries, also those that are too light to be shown.
    if (settings->hierarchy && as_text)
        options.limit = (struct threshold){};
    else
        options.most_entries = settings->top;
    CLEANUP(profile_deinit) struct profile profile;
    RETURN_IF_ERROR(profile_init(&profile, analysis, &options, 0, analysis->replays.count));
    return resort_and_write(analysis, &profile);
}

static struct error *show_folded(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct hist_options options = stack_profile_options(settings);
    CLEANUP(profile_deinit) struct profile profile;
    RETURN_IF_ERROR(profile_init(&profile, analysis, &options, 0, analysis->replays.count));
    struct graph_options pruning = stack_pruning(settings);
    const struct hist_table *table = profile_one_table(&profile, &analysis->notes);
    CLEANUP(folded_deinit) struct folded folded;
    RETURN_IF_ERROR(folded_init(&folded, profile.hist, table, &pruning));
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    write_folded(output, &folded);
    return nullptr;
}

struct error *show_report(struct analysis *analysis) {
    switch (analysis->settings->format) {
    case FORMAT_FOLDED:
        return show_folded(analysis);
    case FORMAT_HTML:
        return show_html(analysis);
    case FORMAT_PPROF:
        return show_pprof(analysis);
    case FORMAT_TIMELINE:
        return show_timeline(analysis);
    default:
        return show_entries(analysis);
    }
}
