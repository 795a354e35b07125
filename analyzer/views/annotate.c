// The annotate view: the hottest functions, by source line and instruction.
#include <sys/stat.h>

#include "analyzer/output/annotation_rows.h"
#include "analyzer/output/annotation_text.h"
#include "analyzer/views/profile.h"
#include "analyzer/views/views.h"

#define HOTTEST_FUNCTIONS 5

enum {
    DSO_KEY,
    SYMBOL_KEY,
};

static struct error *check_source_folders(const string_vector *folders) {
    struct stat status;
    vector_for_each (folder, folders)
        if (stat(*folder, &status) || !S_ISDIR(status.st_mode))
            return error_create("--source-dir: %s is not a folder", *folder);
    return nullptr;
}

static struct hist_options annotate_options(const struct settings *settings) {
    struct hist_options options = {
        .weighed = settings->weighed,
        .tasks = &settings->tasks,
        .frames = &settings->frames,
        .extra_needs = NEED_ADDRESSES,
        .max_depth = settings->max_stack,
        .counts_idle = settings->idle,
        .keeps_leaves = true,
        .relative = settings->relative,
        .limit = settings->percent_limit,
        .most_entries = settings->top,
    };
    if (!settings->top && !settings->frames.symbols.count && !options.limit.billionths)
        options.most_entries = HOTTEST_FUNCTIONS;
    sort_keys_add_known(&options.keys, "dso,symbol");
    return options;
}

enum sample_detail annotate_detail(const struct settings *settings) {
    struct hist_options options = annotate_options(settings);
    return profile_detail(settings, &options);
}

static bool has_symbol(const struct hist_table *table, name_id symbol) {
    for (size_t i = 0; i < table->entries.count; i++)
        if (table->entries.items[i].values[SYMBOL_KEY] == symbol)
            return true;
    return false;
}

// It is an error only if none of them has samples.
static struct error *check_symbols(struct analysis *analysis, const struct hist_table *table) {
    vector_for_each (name, &analysis->settings->frames.symbols) {
        if (has_symbol(table, catalog_add_name(&analysis->catalog, *name)) ||
            (table->kept.weight && analysis->settings->percent_limit.billionths))
            continue;
        struct error *error =
            error_create("no sample lies in a function named '%s'; --sort symbol lists the names, "
                         "and an inlined function is shown inside its caller",
                         *name);
        if (!table->kept.weight)
            return error;
        notes_add(&analysis->notes, "%s", error->message);
        error_destroy(error);
    }
    return nullptr;
}

static void note_missing_code(struct analysis *analysis, const struct hist_table *table) {
    vector_for_each (entry, &table->entries) {
        const struct annotation *annotation = entry->details;
        vector_for_each (listing, &annotation->listings)
            if (listing->missing)
                notes_add(&analysis->notes, "no instructions for %s: %s",
                          catalog_name(&analysis->catalog, (name_id)entry->values[DSO_KEY]),
                          listing->missing);
    }
}

// `table` is NULL if nothing has weight.
static struct error *write_result(struct analysis *analysis, const struct hist *hist,
                                  const struct hist_table *table) {
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    if (analysis->settings->format != FORMAT_TEXT) {
        write_annotation_data(output, analysis->settings->format, hist, table);
    } else if (table) {
        output_line(output, "# %s: the share of a line or an instruction is of its function",
                    analysis->replays.items[0]->trace->path);
        write_annotation_text(output, hist, table);
    }
    return nullptr;
}

static struct error *annotate_and_write(struct analysis *analysis, struct hist *hist,
                                        const struct hist_table *table,
                                        struct annotator **annotator) {
    const struct settings *settings = analysis->settings;
    struct annotator_options options = {table,
                                        {settings->symbols.symfs, &settings->source_dirs},
                                        settings->format == FORMAT_TEXT && !settings->unfolded};
    RETURN_IF_ERROR(annotator_create(hist, analysis->replays.items[0], &options, annotator));
    RETURN_IF_ERROR(hist_resort(hist, "Annotating", annotate_entry, *annotator));
    note_missing_code(analysis, table);
    return write_result(analysis, hist, table);
}

struct error *show_annotate(struct analysis *analysis) {
    RETURN_IF_ERROR(check_source_folders(&analysis->settings->source_dirs));
    struct hist_options options = annotate_options(analysis->settings);
    CLEANUP(profile_deinit) struct profile profile;
    RETURN_IF_ERROR(profile_init(&profile, analysis, &options, 0, 1));
    const struct hist_table *table = profile_one_table(&profile, &analysis->notes);
    RETURN_IF_ERROR(check_symbols(analysis, table));
    if (!table->kept.weight)
        return write_result(analysis, profile.hist, nullptr);
    struct annotator *annotator = nullptr;
    struct error *error = annotate_and_write(analysis, profile.hist, table, &annotator);
    annotator_destroy(annotator);
    return error;
}
