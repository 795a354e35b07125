// The report view as one interactive page.
#include <inttypes.h>

#include "analyzer/output/html.h"
#include "analyzer/output/table.h"
#include "analyzer/views/profile.h"
#include "analyzer/views/views.h"

struct contents {
    struct profile sampled;
    VECTOR(struct html_profile) profiles;
};

static void contents_deinit(struct contents *contents) {
    vector_for_each (profile, &contents->profiles) {
        code_stacks_deinit(&profile->stacks);
        notes_deinit(&profile->notes);
    }
    vector_deinit(&contents->profiles);
    profile_deinit(&contents->sampled);
}

static struct error *add_sampled(struct contents *contents, struct analysis *analysis) {
    struct profile *profile = &contents->sampled;
    struct hist_options options = stack_profile_options(analysis->settings);
    struct graph_options pruning = stack_pruning(analysis->settings);
    RETURN_IF_ERROR(profile_init(profile, analysis, &options, 0, analysis->replays.count));
    vector_for_each (table, &profile->hist->tables) {
        vector_push(
            &contents->profiles,
            (struct html_profile){.weight_is_time = map_get(&profile->timed_events, table->event)});
        RETURN_IF_ERROR(code_stacks_init(&vector_last(&contents->profiles)->stacks, profile->hist,
                                         table, &pruning));
    }
    return NULL;
}

static void write_traces(struct html_page *page, const struct analysis *analysis) {
    static const char *const properties[] = {"hostname", "kernel", "cpus", "command"};
    html_begin_section(page, "traces");
    struct table *table = table_begin(page->output, FORMAT_JSON, (struct table_style){0});
    table_add_column(table, "name");
    for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
        table_add_column(table, properties[i]);
    vector_for_each (replay, &analysis->replays) {
        table_text(table, basename((*replay)->trace->path));
        for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
            table_text(table, trace_property((*replay)->trace, properties[i]));
    }
    table_end(table);
    html_end_section(page);
}

static void write_overview(struct html_page *page, const struct contents *contents) {
    const struct profile *profile = &contents->sampled;
    html_begin_section(page, "overview");
    buffer_format(&page->output->text,
                  "{\"start\":%" PRIu64 ",\"duration\":%" PRIu64 ",\"opensAt\":\"%s\"}",
                  profile->start_epoch_ns / NS_PER_SECOND, profile->duration_ns, "");
    html_end_section(page);
}

struct error *show_html(struct analysis *analysis) {
    CLEANUP(contents_deinit) struct contents contents = {0};
    RETURN_IF_ERROR(add_sampled(&contents, analysis));
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    struct html_page page;
    html_begin(&page, output, &analysis->catalog);
    write_overview(&page, &contents);
    write_traces(&page, analysis);
    vector_for_each (replay, &analysis->replays) {
        html_write_notes(&page, (*replay)->trace->damage);
        html_write_notes(&page, (*replay)->trace->notes);
    }
    html_write_notes(&page, &analysis->notes);
    vector_for_each (profile, &contents.profiles)
        html_write_profile(&page, profile);
    html_end(&page);
    return NULL;
}
