#include "analyzer/views/profile.h"

#include "analyzer/replay/branches.h"
#include "analyzer/replay/event_choice.h"
#include "analyzer/replay/sample_reader.h"
#include "analyzer/replay/samples.h"
#include "analyzer/views/flaws.h"
#include "analyzer/waits/weigh_time.h"

const char *weighed_name(enum weighed weighed) {
    return weighed == WEIGH_WALL ? "wall" : weighed == WEIGH_OFF_CPU ? "off-cpu" : "";
}

const char *default_sort_keys(const struct settings *settings) {
    // All waits end in a few kernel functions. Inclusive weights are of functions, though.
    return settings->weighed == WEIGH_SAMPLES || settings->children ? "comm,dso,symbol"
                                                                    : "comm,state,syscall,caller";
}

struct hist_options profile_options(const struct settings *settings, const char *default_keys) {
    const struct graph_options *graph = &settings->graph;
    struct hist_options options = {
        .weighed = settings->weighed,
        .keys = settings->keys,
        .tasks = &settings->tasks,
        .frames = &settings->frames,
        .extra_needs = (settings->inlines ? NEED_INLINES : 0) | (graph->by_line ? NEED_LINES : 0),
        .max_depth = settings->max_stack,
        .counts_idle = settings->idle,
        .children = settings->children,
        .keeps_paths = graph->mode != GRAPH_NONE,
        .paths_from_root = graph->order ? graph->order == ORDER_CALLER : settings->children,
        .relative = settings->relative,
        .limit = settings->percent_limit,
    };
    if (settings->branches) {
        options.extra_needs |= NEED_BRANCHES;
        options.keeps_paths = true; // They tell which were mispredicted.
        options.paths_from_root = false;
        options.max_depth = 0;
        default_keys = "comm,dso_from,symbol_from,symbol_to";
    }
    if (!options.keys.count)
        sort_keys_add_known(&options.keys, default_keys);
    if (settings->interval_ns && sort_keys_find(&options.keys, "time") < 0) {
        struct sort_keys others = options.keys;
        options.keys.count = 0;
        sort_keys_add_known(&options.keys, "time");
        for (size_t i = 0; i < others.count; i++)
            options.keys.items[options.keys.count++] = others.items[i];
    }
    return options;
}

struct hist_options stack_profile_options(const struct settings *settings) {
    struct hist_options options = profile_options(settings, "comm");
    struct sort_keys asked = options.keys;
    options.keys.count = 0;
    for (size_t i = 0; i < asked.count; i++)
        if (!asked.items[i]->of_frame)
            options.keys.items[options.keys.count++] = asked.items[i];
    sort_keys_add_known(&options.keys, "comm");
    options.keeps_paths = options.paths_from_root = true;
    options.children = false;
    options.limit = (struct threshold){};
    return options;
}

struct graph_options stack_pruning(const struct settings *settings) {
    struct graph_options pruning = settings->graph;
    if (pruning.mode == GRAPH_NONE && settings->percent_limit.billionths)
        pruning.mode = GRAPH_ABSOLUTE;
    return pruning;
}

enum sample_detail profile_detail(const struct settings *settings,
                                  const struct hist_options *options) {
    return options->weighed == WEIGH_SAMPLES
               ? detail_for(shaper_needs(settings->shape, hist_options_needs(options)))
               : WHOLE_SAMPLES;
}

static struct error *add_sampled_events(struct profile *profile, const struct replay *replay) {
    AUTO_VECTOR u32_vector names = {};
    RETURN_IF_ERROR(choose_events(replay, &names));
    bool of_branches = hist_needs(profile->hist) & NEED_BRANCHES;
    if (of_branches && !replay_weighs_event(replay, event_has_branches))
        return error_create("%s: its samples have no branch stacks; record with -b, on a CPU that "
                            "keeps them",
                            replay->trace->path);
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i])
            hist_add_event(profile->hist, names.items[i]);
        if (names.items[i] && !of_branches && event_is_clock(&replay->trace->events.list.items[i]))
            map_set(&profile->timed_events, names.items[i], true);
    }
    return nullptr;
}

static void add_span(struct profile *profile, const struct replay *replay, struct time_span span) {
    profile->duration_ns += span.to - span.from;
    uint64_t start;
    if (replay_wall_clock(replay, span.from, &start) &&
        (!profile->start_epoch_ns || start < profile->start_epoch_ns))
        profile->start_epoch_ns = start;
}

static struct error *add_samples(struct profile *profile, struct replay *replay, unsigned needs,
                                 struct stack_sink sink, struct notes *notes) {
    RETURN_IF_ERROR(add_sampled_events(profile, replay));
    CLEANUP(census_deinit) struct census census = {};
    RETURN_IF_ERROR(weigh_samples(replay, needs, &sink, &census));
    census_note_gaps(&census, replay, notes);
    profile->lost_records += census_lost(&census, replay);
    add_span(profile, replay, time_span_overlap(census_span(&census, replay), replay->window));
    return nullptr;
}

static struct error *add_time(struct profile *profile, struct replay *replay, unsigned needs,
                              struct stack_sink sink, struct analysis *analysis) {
    const struct hist_options *options = &profile->hist->options;
    struct time_question question = {
        catalog_add_name(replay->catalog, weighed_name(options->weighed)),
        options->weighed == WEIGH_WALL,
        needs,
        &analysis->settings->waits,
        options->tasks,
        options->folds_never_ran,
        options->rider};
    hist_add_event(profile->hist, question.event);
    map_set(&profile->timed_events, question.event, true);
    RETURN_IF_ERROR(weigh_time(replay, &question, sink, &analysis->notes, &profile->never_ran));
    add_span(profile, replay, states_span(replay));
    return nullptr;
}

static struct error *add_trace(struct profile *profile, struct replay *replay,
                               struct analysis *analysis) {
    struct stack_shape shape = analysis->settings->shape;
    unsigned needs = shaper_needs(shape, hist_needs(profile->hist));
    struct shaper *shaper = shaper_create(shape, needs, hist_sink(profile->hist), replay->catalog,
                                          replay->workers->count);
    struct error *error =
        profile->hist->options.weighed == WEIGH_SAMPLES
            ? add_samples(profile, replay, needs, shaper_sink(shaper), &analysis->notes)
            : add_time(profile, replay, needs, shaper_sink(shaper), analysis);
    shaper_destroy(shaper);
    return error;
}

struct error *profile_init(struct profile *profile, struct analysis *analysis,
                           const struct hist_options *options, size_t first, size_t count) {
    *profile = (struct profile){hist_create(options, &analysis->catalog, &analysis->workers)};
    for (size_t i = first; i < first + count; i++)
        RETURN_IF_ERROR(add_trace(profile, analysis->replays.items[i], analysis));
    hist_collapse(profile->hist);
    note_flaws(profile->hist, analysis);
    return nullptr;
}

void profile_deinit(struct profile *profile) {
    hist_destroy(profile->hist);
    map_deinit(&profile->timed_events);
}

const struct hist_table *profile_one_table(const struct profile *profile, struct notes *notes) {
    const struct hist_table *chosen = nullptr;
    vector_for_each (table, &profile->hist->tables) {
        if (chosen && table->kept.weight)
            notes_add(notes, "this format holds one event, so it shows %s; -e picks another",
                      catalog_name(profile->hist->catalog, chosen->event));
        else if (table->kept.weight)
            chosen = table;
    }
    static const struct hist_table no_event = {NAME_UNKNOWN};
    return chosen ? chosen : profile->hist->tables.count ? profile->hist->tables.items : &no_event;
}
