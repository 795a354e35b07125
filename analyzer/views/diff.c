// The diff view: two traces, entry by entry or stack by stack.
#include "analyzer/hist/folded_pair.h"
#include "analyzer/output/diff_rows.h"
#include "analyzer/output/folded_text.h"
#include "analyzer/output/values.h"
#include "analyzer/views/profile.h"
#include "analyzer/views/views.h"

#define FEW_IN_COMMON_PERCENT 10

struct diff {
    struct profile profiles[SIDE_COUNT];
    struct compared_table sides[SIDE_COUNT];
};

static void diff_deinit(struct diff *diff) {
    profile_deinit(&diff->profiles[BEFORE]);
    profile_deinit(&diff->profiles[AFTER]);
}

static bool is_timed(const struct diff *diff, enum side side) {
    return map_get(&diff->profiles[side].timed_events, diff->sides[side].table->event);
}

static const char *event_name(const struct diff *diff, enum side side) {
    return catalog_name(diff->sides[side].hist->catalog, diff->sides[side].table->event);
}

// Shares of different events still compare, but their weights may not.
static bool weights_compare(const struct diff *diff) {
    return diff->sides[BEFORE].table->event == diff->sides[AFTER].table->event ||
           (is_timed(diff, BEFORE) && is_timed(diff, AFTER));
}

static struct error *diff_init(struct diff *diff, struct analysis *analysis,
                               const struct hist_options *options) {
    *diff = (struct diff){};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct profile *profile = &diff->profiles[side];
        RETURN_IF_ERROR(profile_init(profile, analysis, options, side, 1));
        diff->sides[side] =
            (struct compared_table){profile->hist, profile_one_table(profile, &analysis->notes)};
        if (options->weighed != WEIGH_SAMPLES)
            diff->sides[side].resolution = NS_PER_MS;
    }
    vector_for_each (table, &diff->sides[AFTER].hist->tables)
        if (table->event == diff->sides[BEFORE].table->event)
            diff->sides[AFTER].table = table;
    if (diff->sides[BEFORE].table->event != diff->sides[AFTER].table->event)
        notes_add(&analysis->notes, "this compares %s with %s; -e picks an event that both have",
                  event_name(diff, BEFORE), event_name(diff, AFTER));
    return nullptr;
}

static struct error *show_folded_diff(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct hist_options options = stack_profile_options(settings);
    CLEANUP(diff_deinit) struct diff diff;
    RETURN_IF_ERROR(diff_init(&diff, analysis, &options));
    const struct hist_table *earlier = diff.sides[BEFORE].table, *later = diff.sides[AFTER].table;
    CLEANUP(folded_deinit) struct folded before = {};
    CLEANUP(folded_deinit) struct folded after = {};
    RETURN_IF_ERROR(folded_init(&before, diff.profiles[BEFORE].hist, earlier, &settings->graph));
    RETURN_IF_ERROR(folded_init(&after, diff.profiles[AFTER].hist, later, &settings->graph));
    bool scales =
        (settings->normalize || !weights_compare(&diff)) && earlier->whole && later->whole;
    folded_add_baseline(&after, &before, scales ? (long double)later->whole / earlier->whole : 1);
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    write_folded(output, &after);
    return nullptr;
}

static void write_header(struct output *output, const struct analysis *analysis,
                         const struct diff *diff) {
    static const char *const titles[] = {"Before:", "After: "};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct hist_table *table = diff->sides[side].table;
        struct short_text total =
            (is_timed(diff, side) ? readable_duration : grouped_number)(table->kept.weight);
        bool sampled = analysis->settings->weighed == WEIGH_SAMPLES;
        output_line(output, "# %s %s: %s of %s in %s, %s%s", titles[side],
                    analysis->replays.items[side]->trace->path, total.text, event_name(diff, side),
                    readable_duration(diff->profiles[side].duration_ns).text,
                    sampled ? grouped_number(table->kept.samples).text : "summed over threads",
                    sampled ? " samples" : "");
    }
    uint64_t before = diff->sides[BEFORE].table->kept.weight;
    if (before && weights_compare(diff))
        output_line(output, "# The total changes by %+.1f%%",
                    percent_of(diff->sides[AFTER].table->kept.weight, before) - 100);
    output_line(output,
                "# " NOISE_MARK " marks a change of share that sampling noise could explain");
    output_line(output, "#");
}

static void note_few_in_common(const struct comparison *comparison, struct notes *notes) {
    const struct sort_keys *keys = &comparison->sides[BEFORE].hist->options.keys;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        uint64_t kept = comparison->sides[side].table->kept.weight;
        if (!kept || percent_of(comparison->matched[side], kept) >= FEW_IN_COMMON_PERCENT)
            return;
    }
    if (keys->count > 1 && sort_keys_find(keys, "symbol") >= 0)
        notes_add(notes, "the traces have few rows in common; if programs or threads were renamed, "
                         "--sort symbol matches functions alone");
}

static struct error *show_changes(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct hist_options options = profile_options(settings, default_sort_keys(settings));
    options.limit = (struct threshold){};
    CLEANUP(diff_deinit) struct diff diff;
    RETURN_IF_ERROR(diff_init(&diff, analysis, &options));
    CLEANUP(comparison_deinit) struct comparison comparison;
    comparison_init(&comparison, diff.sides, settings->percent_limit);
    note_few_in_common(&comparison, &analysis->notes);
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    if (settings->format == FORMAT_TEXT)
        write_header(output, analysis, &diff);
    write_diff_rows(output, settings->format, &comparison,
                    is_timed(&diff, BEFORE) && is_timed(&diff, AFTER), settings->shows_samples);
    return nullptr;
}

struct error *check_diff_settings(const struct settings *settings) {
    if (settings->traces.count != SIDE_COUNT)
        return error_wrong_call("the diff view takes two traces: cganalyze diff BEFORE AFTER");
    if (settings->graph.mode != GRAPH_NONE || settings->hierarchy)
        return error_wrong_call("the diff view has no -g or --hierarchy; --children compares "
                                "callers, and --format folded whole stacks");
    if (settings->format == FORMAT_FOLDED && settings->percent_limit.billionths)
        return error_wrong_call("a folded diff has no --percent-limit: a branch that only one side "
                                "lost would read as a change");
    return nullptr;
}

struct error *show_diff(struct analysis *analysis) {
    return analysis->settings->format == FORMAT_FOLDED ? show_folded_diff(analysis)
                                                       : show_changes(analysis);
}
