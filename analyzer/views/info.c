// The info view: the host, the events, the length and the quality of a trace.
#include "analyzer/output/table.h"
#include "analyzer/replay/samples.h"
#include "analyzer/views/views.h"

#define MOST_PROPERTIES 256

static void add_text(struct table *table, const char *key, const char *value) {
    if (!*value)
        return;
    table_text(table, key);
    table_text(table, value);
}

static void add_number(struct table *table, const char *key, uint64_t value) {
    table_text(table, key);
    table_number(table, value);
}

static void add_properties(struct table *table, const struct trace *trace) {
    CLEANUP(string_vector_deinit) string_vector keys = {};
    vector_for_each (fact, &trace->facts) {
        if (fact->kind != FACT_PROPERTY || keys.count == MOST_PROPERTIES ||
            string_vector_has(&keys, fact->property.key))
            continue;
        vector_push(&keys, string_copy(fact->property.key));
        add_text(table, fact->property.key, trace_property(trace, fact->property.key));
    }
}

static void add_samples(struct table *table, const struct trace *trace,
                        const struct census *census) {
    uint64_t samples = 0;
    CLEANUP(buffer_deinit) struct buffer profiled = {};
    vector_for_each (event, &trace->events.list) {
        samples += census->samples.items[event_index(&trace->events, event)];
        if (event->flags & EVENT_PROFILED)
            buffer_format(&profiled, "%s%s", profiled.size ? "," : "", event->name);
    }
    add_text(table, "events", buffer_string(&profiled));
    add_number(table, "samples", samples);
    // Events of one name, such as wakeups inside and outside the target, share a row.
    AUTO_FREE bool *listed = allocate_zeroed(trace->events.list.count, sizeof *listed);
    for (size_t i = 0; i < trace->events.list.count; i++) {
        const char *name = trace->events.list.items[i].name;
        uint64_t of_name = 0;
        for (size_t other = i; other < trace->events.list.count; other++) {
            if (!listed[other] && strcmp(trace->events.list.items[other].name, name) == 0) {
                listed[other] = true;
                of_name += census->samples.items[other];
            }
        }
        AUTO_FREE char *key = string_format("samples.%s", name);
        if (of_name)
            add_number(table, key, of_name);
    }
}

struct error *show_info(struct analysis *analysis) {
    struct replay *replay = analysis->replays.items[0];
    const struct trace *trace = replay->trace;
    CLEANUP(census_deinit) struct census census = {};
    RETURN_IF_ERROR(weigh_samples(replay, 0, nullptr, &census));
    trace_check_blobs(trace);
    census_note_gaps(&census, replay, &analysis->notes);
    struct time_span span = census_span(&census, replay);
    char start[WALL_CLOCK_TEXT_SIZE] = "";
    uint64_t epoch_ns;
    if (replay_wall_clock(replay, span.from, &epoch_ns))
        format_wall_clock(epoch_ns, start);

    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    struct table *table = table_begin(output, analysis->settings->format,
                                      (struct table_style){.without_titles = true});
    table_add_column(table, "key", "", COLUMN_TEXT);
    table_add_column(table, "value", "", COLUMN_TEXT);
    add_text(table, "path", trace->path);
    add_text(table, "format", trace->format);
    add_number(table, "size", trace->file_size);
    add_text(table, "complete", trace->damage->lines.count ? "no" : "yes");
    add_properties(table, trace);
    add_text(table, "start", start);
    add_number(table, "duration_ns", span.to - span.from);
    add_samples(table, trace, &census);
    add_number(table, "switch_records", census.switches);
    add_number(table, "lost", census_lost(&census, replay));
    add_number(table, "throttles", census.throttles);
    add_number(table, "processes", replay->history.processes.count);
    add_number(table, "threads", replay->history.threads.count);
    add_number(table, "cgroups", replay->history.cgroup_paths.count);
    table_end(table);
    return nullptr;
}
