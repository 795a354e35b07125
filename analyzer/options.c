#include "analyzer/options.h"

#include <unistd.h>

#include "analyzer/views/views.h"
#include "src/parse.h"

#define FIELD(name) offsetof(struct settings, name)
#define ALL_SETTINGS 0

static const char *const format_names[] = {
    [FORMAT_TEXT] = "text",         [FORMAT_CSV] = "csv",   [FORMAT_JSON] = "json",
    [FORMAT_FOLDED] = "folded",     [FORMAT_HTML] = "html", [FORMAT_PPROF] = "pprof",
    [FORMAT_TIMELINE] = "timeline",
};

static const char *const percentage_names[] = {"absolute", "relative"};

static const char *format_name(size_t index) {
    return index < ARRAY_SIZE(format_names) ? format_names[index] : nullptr;
}

static const char *percentage_name(size_t index) {
    return index < ARRAY_SIZE(percentage_names) ? percentage_names[index] : nullptr;
}

static const char *view_name(size_t index) {
    return index < view_count ? views[index].name : nullptr;
}

static const char *view_summary(size_t index) {
    return views[index].summary;
}

static struct error *add_trace(void *settings, const char *path) {
    vector_push(&((struct settings *)settings)->traces, path);
    return nullptr;
}

static struct error *set_format(void *field, const char *name) {
    size_t index;
    RETURN_IF_ERROR(parse_choice("format", name, format_names, &index));
    *(enum format *)field = (enum format)index;
    return nullptr;
}

static struct error *add_sort_keys(void *field, const char *list) {
    return sort_keys_add(field, list);
}

static struct error *set_graph(void *field, const char *list) {
    return graph_options_parse(list, field);
}

static struct error *set_percent_limit(void *field, const char *text) {
    struct settings *settings = field;
    RETURN_IF_ERROR(threshold_parse(text, &settings->percent_limit));
    settings->graph.threshold = settings->percent_limit;
    return nullptr;
}

static struct error *set_percentage(void *field, const char *name) {
    size_t index;
    RETURN_IF_ERROR(parse_choice("kind of percentage", name, percentage_names, &index));
    *(bool *)field = index;
    return nullptr;
}

static struct error *add_cgroups(void *field, const char *list) {
    return task_filter_add_cgroups(field, list);
}

static struct error *set_time_filter(void *field, const char *text) {
    return time_filter_parse(text, field);
}

static struct error *add_pattern(void *field, const char *text) {
    return pattern_vector_add(field, text);
}

static struct error *set_interval(void *field, const char *text) {
    struct settings *settings = field;
    RETURN_IF_ERROR(
        refuse_zero(set_milliseconds(&settings->interval_ns, text), &settings->interval_ns));
    settings->selection.time_slice_ns = settings->interval_ns;
    return nullptr;
}

static struct error *set_count(void *field, const char *text) {
    return refuse_zero(parse_number(text, UINT32_MAX, field), field);
}

static struct error *set_levels(void *field, const char *text) {
    RETURN_IF_ERROR(parse_number(text, UINT32_MAX, field));
    ++*(uint64_t *)field;
    return nullptr;
}

static struct error *set_jobs(void *field, const char *text) {
    return refuse_zero(parse_number(text, MAX_WORKERS, field), field);
}

static struct error *set_script_fields(void *field, const char *list) {
    *(bool *)field = true;
    return strcmp(list, "+pid") == 0
               ? nullptr
               : error_wrong_call("only +pid can be added to what script prints; --sort and "
                                  "--format csv give other columns");
}

static struct error *ignore_option(void *, const char *) {
    return nullptr;
}

static struct error *want_ipc(void *field, const char *) {
    *(enum ipc_wish *)field = IPC_ALWAYS;
    return nullptr;
}

static struct error *decline_ipc(void *field, const char *) {
    *(enum ipc_wish *)field = IPC_NEVER;
    return nullptr;
}

static struct error *set_weighed(enum weighed *field, enum weighed weighed) {
    if (*field != WEIGH_SAMPLES && *field != weighed)
        return error_wrong_call("--off-cpu and --wall do not go together");
    *field = weighed;
    return nullptr;
}

static struct error *set_off_cpu(void *field, const char *) {
    return set_weighed(field, WEIGH_OFF_CPU);
}

static struct error *set_wall(void *field, const char *) {
    return set_weighed(field, WEIGH_WALL);
}

static struct error *set_longest_wait(void *field, const char *text) {
    return refuse_zero(set_microseconds(field, text), field);
}

static struct error *add_states(void *field, const char *list) {
    return wait_filter_add_states(field, list);
}

static const struct command_option options[] = {
    {"input", 'i', "TRACE", add_trace, ALL_SETTINGS, "A trace, as when it stands alone"},
    {"output", 'o', "FILE", set_string, FIELD(output_path), "Write the result to FILE"},
    {"format", 0, "FORMAT", set_format, FIELD(format), "How to write it", .choices = format_name},
    {"sort", 's', "KEYS", add_sort_keys, FIELD(keys),
     "What makes a row; by default comm,dso,symbol", .choices = sort_key_name},
    {"event", 'e', "EVENTS", add_strings, FIELD(selection.events), "Weigh these sampled events"},
    {"off-cpu", 0, nullptr, set_off_cpu, FIELD(weighed), "Weigh the time that threads waited"},
    {"wall", 0, nullptr, set_wall, FIELD(weighed), "Weigh all their time, on the CPU and off it"},
    {"children", 0, nullptr, set_true, FIELD(children), "Also show inclusive weight"},
    {"no-children", 0, nullptr, set_false, FIELD(children), "Show only self weight (the default)"},
    {"call-graph", 'g', "LIST", set_graph, FIELD(graph), "Call graphs, such as fractal,0.5,caller",
     reads_as_graph_options, graph_option_name},
    {"inline", 0, nullptr, set_true, FIELD(inlines), "Give inlined functions frames of their own"},
    {"no-inline", 0, nullptr, set_false, FIELD(inlines),
     "Leave them in their callers (the default)"},
    {"max-stack", 0, "N", set_count, FIELD(max_stack), "Keep only the N innermost frames"},
    {"user-stacks-only", 'U', nullptr, set_true, FIELD(shape.user_only), "Keep only user frames"},
    {"kernel-stacks-only", 'K', nullptr, set_true, FIELD(shape.kernel_only),
     "Keep only kernel frames"},
    {"delimited", 'd', nullptr, set_true, FIELD(shape.delimited),
     "Put a frame - between kernel and user frames"},

    {"pid", 'p', "PIDS", add_ids, FIELD(tasks.pids), "Only these processes"},
    {"tid", 't', "TIDS", add_ids, FIELD(tasks.tids), "Only these threads"},
    {"cpu", 'C', "CPUS", add_cpus, FIELD(selection.cpus), "Only these CPUs, such as 0,2-3"},
    {"cgroup", 'G', "CGROUPS", add_cgroups, FIELD(tasks), "Only these cgroups and those below"},
    {"comms", 'c', "NAMES", add_strings, FIELD(tasks.comms), "Only threads with these names"},
    {"user-threads-only", 'u', nullptr, set_true, FIELD(tasks.user_threads_only),
     "No kernel threads"},
    {"kernel-threads-only", 'k', nullptr, set_true, FIELD(tasks.kernel_threads_only),
     "Only kernel threads"},
    {"dsos", 0, "NAMES", add_strings, FIELD(frames.dsos), "Only rows in these binaries"},
    {"symbols", 'S', "NAMES", add_strings, FIELD(frames.symbols), "Only rows of these functions"},
    {"time", 0, "A,B", set_time_filter, FIELD(selection.time),
     "Only this time: seconds from the start, epoch seconds or ISO 8601"},
    {"focus", 0, "REGEX", add_pattern, FIELD(frames.focus), "Only stacks with a matching frame"},
    {"ignore", 0, "REGEX", add_pattern, FIELD(frames.ignore), "No stacks with a matching frame"},
    {"idle", 0, nullptr, set_true, FIELD(idle), "Count the idle task's samples"},
    {"state", 0, "LIST", add_states, FIELD(waits),
     "Only these states, such as runnable, or waits that began in these task states, such as 2"},
    {"min-block-time", 'm', "US", set_microseconds, FIELD(waits.shortest_ns),
     "Only waits this long or longer: microseconds, or as in 5ms"},
    {"max-block-time", 'M', "US", set_longest_wait, FIELD(waits.longest_ns),
     "Only waits this long or shorter"},

    {"percent-limit", 0, "PCT", set_percent_limit, ALL_SETTINGS,
     "Hide rows and branches below PCT"},
    {"percentage", 0, "KIND", set_percentage, FIELD(relative),
     "Whether shares are of all weight or of what the filters keep", .choices = percentage_name},
    {"hierarchy", 0, nullptr, set_true, FIELD(hierarchy),
     "Nest the rows, a level for each sort key"},
    {"normalize", 0, nullptr, set_true, FIELD(normalize),
     "In a folded diff, scale the first trace to the total of the second"},
    {"show-nr-samples", 'n', nullptr, set_true, FIELD(shows_samples),
     "Add a column of sample counts"},
    {"show-total-period", 0, nullptr, set_true, FIELD(shows_weight), "Add a column of weights"},
    {"interval", 'I', "MS", set_interval, ALL_SETTINGS,
     "Split the result into intervals this long"},
    {"time-quantum", 0, "MS", set_interval, ALL_SETTINGS},
    {"depth", 0, "N", set_levels, FIELD(levels), "Show cgroups down to N levels below /"},
    {"per-cpu", 'A', nullptr, set_true, FIELD(per_cpu), "In stat, count each CPU apart"},
    {"no-aggr", 0, nullptr, set_true, FIELD(per_cpu)},

    {"branch-stack", 'b', nullptr, set_true, FIELD(branches),
     "Weigh the recorded branches themselves"},
    {"ipc", 0, nullptr, want_ipc, FIELD(ipc), "Add instructions per cycle"},
    {"no-ipc", 0, nullptr, decline_ipc, FIELD(ipc), "Leave them out, even if branches have cycles"},
    {"top", 0, "N", set_count, FIELD(top), "How many rows, functions, waits or neighbours to show"},
    {"no-fold", 0, nullptr, set_true, FIELD(unfolded), "In annotate: show cold instructions too"},
    {"source-dir", 0, "DIR", add_strings, FIELD(source_dirs), "Look for source files in DIR"},
    {"per-stack", 0, "N", set_count, FIELD(per_stack), "In waits: list at most N of one stack"},
    {"histogram", 0, nullptr, set_true, FIELD(histogram), "In threads: draw the run-queue delays"},

    {"fields", 'F', "+pid", set_script_fields, FIELD(shows_pids), "In script: print pid/tid"},
    {"ns", 0, nullptr, set_true, FIELD(shows_ns), "In script: print times in nanoseconds"},

    {"symfs", 0, "DIR", set_string, FIELD(symbols.symfs), "Look for binaries under DIR"},
    {"debug-dir", 0, "DIR", add_strings, FIELD(symbols.debug_dirs), "Look for debug files in DIR"},
    {"kallsyms", 0, "FILE", set_string, FIELD(symbols.kallsyms), "Take kernel names from FILE"},
    {"debuginfod", 0, nullptr, set_true, FIELD(symbols.debuginfod),
     "Fetch missing files from $DEBUGINFOD_URLS"},

    {"jobs", 'j', "N", set_jobs, FIELD(jobs), "Workers; default one for each CPU, up to 32"},
    {"progress", 0, nullptr, set_true, FIELD(progress), "Show progress, even without a terminal"},
    {"quiet", 'q', nullptr, set_true, FIELD(quiet), "Print no notes on quality, only on damage"},
    {"force", 'f', nullptr, ignore_option, ALL_SETTINGS, "Has no effect: anyone's trace is read"},
    {"stdio", 0, nullptr, set_true, FIELD(no_pager), "Use no pager"},
};

const struct command cganalyze_command = {
    .name = "cganalyze",
    .usage = "[VIEW] [TRACE...] [OPTIONS]",
    .summary = "Tells what ran and what waited, from a cgrec trace or a perf.data.",
    .examples = "  cganalyze trace.cgz --sort symbol\n"
                "  cganalyze trace.cgz -g fractal,5\n"
                "  cganalyze trace.cgz --format folded | flamegraph.pl > flame.svg\n",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .common_options = " format sort children call-graph off-cpu pid cgroup time interval ",
    .views = view_name,
    .view_summaries = view_summary,
    .description =
        "TRACE is a .cgz from cgrec, or a perf.data: a file, a directory, or - for "
        "standard input. The default is trace.cgz. Options may stand anywhere, and every "
        "list is comma-separated and may be repeated. Results go to standard output; "
        "notes and progress go to standard error.",
    .exit_status = "0 on success, 1 on failure, 2 for a wrong call, and 3 if a trace is cut short "
                   "or damaged and the result covers the part that could be read.",
};

// A word is a view if it is the first to name one. A first word that names no file either, but
// nearly names a view, is a misspelling.
static struct error *take_word(struct settings *settings, const char *word) {
    for (size_t i = 0; !settings->view && i < view_count; i++) {
        if (strcmp(word, views[i].name) == 0) {
            settings->view = &views[i];
            return nullptr;
        }
    }
    const char *nearest = nearest_name(word, views, view_count, sizeof *views);
    if (!settings->view && nearest && !strpbrk(word, "./") && access(word, F_OK) != 0)
        return error_wrong_call("unknown view '%s'; did you mean '%s'?", word, nearest);
    return add_trace(settings, word);
}

static struct error *check_branch_mode(const struct settings *settings) {
    if (settings->view->show != show_report && settings->view->show != show_diff)
        return error_wrong_call("the %s view does not weigh branches", settings->view->name);
    if (settings->children || settings->graph.mode != GRAPH_NONE ||
        !(TABLE_FORMATS >> settings->format & 1))
        return error_wrong_call("a branch has no callers, so -b goes with neither -g, --children "
                                "nor a format of stacks");
    return nullptr;
}

static struct error *check_combination(const struct settings *settings) {
    RETURN_IF_ERROR(check_wait_settings(settings));
    const struct view *view = settings->view;
    if (!(view->formats >> settings->format & 1))
        return error_wrong_call("the %s view has no %s format", view->name,
                                format_names[settings->format]);
    if (settings->traces.count > view->most_traces)
        return error_wrong_call("the %s view takes %zu trace%s, and was given %zu", view->name,
                                view->most_traces, view->most_traces == 1 ? "" : "s",
                                settings->traces.count);
    if (settings->hierarchy && settings->children)
        return error_wrong_call("--hierarchy and --children do not go together: inclusive weights "
                                "do not add up to a level");
    if (settings->branches)
        RETURN_IF_ERROR(check_branch_mode(settings));
    if (settings->format == FORMAT_TIMELINE)
        RETURN_IF_ERROR(check_timeline_settings(settings));
    bool to_file = settings->output_path && strcmp(settings->output_path, "-") != 0;
    if (settings->format == FORMAT_PPROF && !to_file && isatty(STDOUT_FILENO))
        return error_wrong_call("the pprof format is binary, and not for a terminal; add -o FILE");
    return view->check ? view->check(settings) : nullptr;
}

struct error *parse_settings(int argc, char **argv, struct settings *settings, bool *answered) {
    CLEANUP(command_line_deinit) struct command_line line = {};
    RETURN_IF_ERROR(command_line_parse(&cganalyze_command, argc, argv, settings, &line));
    *answered = line.answered;
    if (line.answered)
        return nullptr;
    vector_for_each (word, &line.words)
        RETURN_IF_ERROR(take_word(settings, *word));
    if (!settings->view)
        settings->view = &views[0];
    if (!settings->traces.count) {
        bool only_perf_data = access("trace.cgz", F_OK) != 0 && access("perf.data", F_OK) == 0;
        vector_push(&settings->traces, only_perf_data ? "perf.data" : "trace.cgz");
    }
    settings->branches |= (sort_keys_needs(&settings->keys) & NEED_BRANCHES) != 0;
    RETURN_IF_ERROR(check_combination(settings));
    if (settings->view->detail)
        settings->selection.detail = settings->view->detail(settings);
    return nullptr;
}
