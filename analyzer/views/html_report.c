// The report view as one interactive page.
#include "analyzer/output/html_accounts.h"
#include "analyzer/views/account_settings.h"
#include "analyzer/views/profile.h"
#include "analyzer/views/views.h"

struct contents {
    struct profile sampled;
    struct profile wall; // By state, so that the page can leave out all but the waits.
    VECTOR(struct html_profile) profiles;
    struct cgroup_accounts cgroups;
    struct neighbours neighbours;
    struct notes account_notes;
};

static void contents_deinit(struct contents *contents) {
    vector_for_each (profile, &contents->profiles) {
        code_stacks_deinit(&profile->stacks);
        notes_deinit(&profile->notes);
    }
    vector_deinit(&contents->profiles);
    profile_deinit(&contents->sampled);
    profile_deinit(&contents->wall);
    cgroup_accounts_deinit(&contents->cgroups);
    neighbours_deinit(&contents->neighbours);
    notes_deinit(&contents->account_notes);
}

// A note is about one kind of weight. The page shows it there, and standard error has only those
// about the weight that was asked for.
static struct error *add_profiles(struct contents *contents, struct analysis *analysis,
                                  const struct hist_options *options) {
    bool is_wall = options->weighed == WEIGH_WALL;
    bool was_asked_for = is_wall == (analysis->settings->weighed != WEIGH_SAMPLES);
    struct profile *profile = is_wall ? &contents->wall : &contents->sampled;
    struct graph_options pruning = stack_pruning(analysis->settings);
    CLEANUP(notes_deinit) struct notes notes = {};
    notes_swap(&notes, &analysis->notes);
    RETURN_IF_ERROR(profile_init(profile, analysis, options, 0, analysis->replays.count));
    notes_swap(&notes, &analysis->notes);
    if (was_asked_for)
        notes_add_all(&analysis->notes, &notes);
    if (!profile->hist->tables.count) // The page still needs one, to show why it is empty.
        hist_add_event(profile->hist, NAME_UNKNOWN);
    vector_for_each (table, &profile->hist->tables) {
        vector_push(&contents->profiles,
                    (struct html_profile){
                        .weight_is_time = map_get(&profile->timed_events, table->event),
                        .level_count = stack_profile_options(analysis->settings).keys.count});
        struct html_profile *added = vector_last(&contents->profiles);
        notes_add_all(&added->notes, &notes);
        RETURN_IF_ERROR(code_stacks_init(&added->stacks, profile->hist, table, &pruning));
    }
    return nullptr;
}

static bool all_have_switches(const struct analysis *analysis) {
    vector_for_each (replay, &analysis->replays)
        if (!states_coverage(*replay).switches)
            return false;
    return true;
}

// The cgroups, the neighbours and the wall time share one pass over the switches. So each account,
// when it is ready for that pass, starts the next.
struct shared_pass {
    struct contents *contents;
    struct analysis *analysis;
    const struct observer *of_cgroups;
};

static struct error *weigh_wall(struct contents *contents, struct analysis *analysis,
                                const struct observer *rider) {
    struct hist_options options = stack_profile_options(analysis->settings);
    options.weighed = WEIGH_WALL;
    options.rider = rider;
    sort_keys_add_known(&options.keys, "state");
    return add_profiles(contents, analysis, &options);
}

static struct account_options
sharing_options(struct shared_pass *pass,
                struct error *(*next)(void *argument, const struct observer *observer)) {
    struct account_options options = account_options(pass->analysis->settings);
    options.interval_ns = 0;
    options.share_pass = next;
    options.argument = pass;
    return options;
}

static struct error *after_neighbours(void *argument, const struct observer *observer) {
    const struct shared_pass *pass = argument;
    struct observer both = *observer;
    both.rider = pass->of_cgroups;
    return weigh_wall(pass->contents, pass->analysis, &both);
}

static struct error *after_cgroups(void *argument, const struct observer *observer) {
    struct shared_pass *pass = argument;
    struct replay *replay = pass->analysis->replays.items[0];
    if (!states_coverage(replay).whole_cpus)
        return weigh_wall(pass->contents, pass->analysis, observer);
    pass->of_cgroups = observer;
    struct account_options options = sharing_options(pass, after_neighbours);
    return neighbours_init(&pass->contents->neighbours, replay, &options, 0,
                           &pass->contents->account_notes);
}

static struct error *follow_switches(struct contents *contents, struct analysis *analysis) {
    struct replay *replay = analysis->replays.items[0];
    if (analysis->replays.count > 1 || !states_coverage(replay).cgroups ||
        replay->history.cgroup_paths.count < 2)
        return weigh_wall(contents, analysis, nullptr);
    struct shared_pass pass = {contents, analysis};
    struct account_options options = sharing_options(&pass, after_cgroups);
    return cgroup_accounts_init(&contents->cgroups, replay, &options, &contents->account_notes);
}

static struct error *contents_init(struct contents *contents, struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    *contents = (struct contents){};
    struct hist_options options = stack_profile_options(settings);
    options.weighed = WEIGH_SAMPLES;
    RETURN_IF_ERROR(add_profiles(contents, analysis, &options));
    // Whoever names events wants only those.
    if (settings->weighed == WEIGH_SAMPLES &&
        (settings->selection.events.count || !all_have_switches(analysis)))
        return nullptr;
    return follow_switches(contents, analysis);
}

static void write_traces(struct html_page *page, const struct analysis *analysis) {
    static const struct column columns[] = {{"name"}, {"hostname"}, {"kernel"}, {"command"}};
    struct table *table = html_begin_table(page, "traces", columns, ARRAY_SIZE(columns));
    vector_for_each (replay, &analysis->replays) {
        table_text(table, basename((*replay)->trace->path));
        for (size_t i = 1; i < ARRAY_SIZE(columns); i++)
            table_text(table, trace_property((*replay)->trace, columns[i].name));
    }
    html_end_table(page, table);
}

static void write_overview(struct html_page *page, const struct profile *profile,
                           enum weighed asked_for) {
    static const struct column columns[] = {
        {"start", .kind = COLUMN_COUNT}, {"duration", .kind = COLUMN_DURATION}, {"opensAt"}};
    struct table *table = html_begin_table(page, "overview", columns, ARRAY_SIZE(columns));
    table_number(table, profile->start_epoch_ns / NS_PER_SECOND);
    table_number(table, profile->duration_ns);
    table_text(table, weighed_name(asked_for));
    html_end_table(page, table);
}

struct error *show_html(struct analysis *analysis) {
    CLEANUP(contents_deinit) struct contents contents;
    RETURN_IF_ERROR(contents_init(&contents, analysis));
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    struct html_page page;
    html_begin(&page, output, &analysis->catalog);
    write_overview(&page, &contents.sampled, analysis->settings->weighed);
    write_traces(&page, analysis);
    vector_for_each (replay, &analysis->replays) {
        html_write_notes(&page, "notes", (*replay)->trace->damage);
        html_write_notes(&page, "notes", (*replay)->trace->notes);
    }
    vector_for_each (profile, &contents.profiles)
        html_write_profile(&page, profile);
    html_write_cgroups(&page, &contents.cgroups);
    html_write_neighbours(&page, &contents.neighbours);
    html_write_notes(&page, "accountNotes", &contents.account_notes);
    html_end(&page);
    return nullptr;
}
