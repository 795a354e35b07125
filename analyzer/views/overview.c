#include "analyzer/views/overview.h"

#include "analyzer/views/account_settings.h"
#include "src/escape.h"

#define MOST_INTERVALS 40
// Less waiting than this share of an interval is not worth a command.
#define NOTABLE_WAIT_DIVISOR 100

static uint64_t round_interval(uint64_t duration) {
    for (uint64_t decade = 10 * NS_PER_MS;; decade *= 10)
        for (const uint64_t *step = (const uint64_t[]){1, 2, 5, 0}; *step; step++)
            if (duration / MOST_INTERVALS <= *step * decade)
                return *step * decade;
}

static uint64_t wait_of(const uint64_t *figures) {
    return figures[FIGURE_RUNNABLE_NS] + figures[FIGURE_THROTTLED_NS];
}

// A row without children may stand for some that --depth hides.
static struct busy_group group_apart(const cgroup_row_vector *rows, const struct cgroup_row *row) {
    bool has_children =
        row != vector_last(rows) && !row[1].is_top && row[1].group.depth > row->group.depth;
    return (struct busy_group){&row->group, has_children ? row->own : row->figures};
}

static int compare_demand(const void *left, const void *right) {
    const struct busy_group *a = left, *b = right;
    int order = compare_u64(b->figures[FIGURE_CPU_NS] + wait_of(b->figures),
                            a->figures[FIGURE_CPU_NS] + wait_of(a->figures));
    return order ? order : (a->group > b->group) - (a->group < b->group);
}

static void find_busy_groups(struct overview *overview) {
    const cgroup_row_vector *rows = &overview->accounts.rows;
    vector_for_each (row, rows) {
        struct busy_group busy = group_apart(rows, row);
        if (row->group.name == NAME_IDLE || !(busy.figures[FIGURE_CPU_NS] + wait_of(busy.figures)))
            continue;
        if (row->group.name != NAME_UNKNOWN || !overview->accounts.unknown_ns)
            overview->cpu_ns += busy.figures[FIGURE_CPU_NS];
        vector_push(&overview->groups, busy);
    }
    vector_sort(&overview->groups, compare_demand);
    overview->groups.count = min_u64(overview->groups.count, OVERVIEW_ROWS);
}

static void find_worst_interval(struct overview *overview) {
    const cgroup_row_vector *rows = &overview->accounts.period_rows;
    uint64_t start = replay_span(overview->replay).from, wait_ns = 0;
    struct busy_group victim = {};
    vector_for_each (row, rows) {
        struct busy_group busy = group_apart(rows, row);
        wait_ns += wait_of(busy.figures);
        if (!victim.group || wait_of(busy.figures) > wait_of(victim.figures))
            victim = busy;
        if (row != vector_last(rows) && row[1].period == row->period)
            continue;
        if (wait_ns > overview->worst_wait_ns) {
            struct time_span span = period_span(&overview->accounts.periods, row->period);
            overview->worst = (struct time_span){span.from - start, span.to - start};
            overview->worst_wait_ns = wait_ns;
            overview->worst_victim = victim;
        }
        wait_ns = 0;
        victim.group = nullptr;
    }
}

static void advise(struct overview *overview, const char *view, const char *options,
                   const char *purpose) {
    CLEANUP(buffer_deinit) struct buffer command = {};
    buffer_format(&command, "cganalyze %s%s", view, *view ? " " : "");
    append_shell_word(&command, overview->replay->trace->path);
    buffer_format(&command, "%s%s", *options ? " " : "", options);
    vector_push(&overview->advice, (struct advice){string_copy(buffer_string(&command)), purpose});
}

static void advise_on_worst_interval(struct overview *overview) {
    struct time_span span = overview->worst;
    if (overview->worst_wait_ns <= (span.to - span.from) / NOTABLE_WAIT_DIVISOR)
        return;
    CLEANUP(buffer_deinit) struct buffer options = {};
    buffer_format(&options, "--time %.9g,%.9g", (double)span.from / NS_PER_SECOND,
                  (double)span.to / NS_PER_SECOND);
    if (overview->accounts.cpus)
        advise(overview, "neighbours", buffer_string(&options), "who made them wait");
    else
        advise(overview, "threads", buffer_string(&options), "which threads waited");
}

static void give_advice(struct overview *overview) {
    bool has_switches = states_coverage(overview->replay).switches;
    advise_on_worst_interval(overview);
    if (overview->groups.count > 1)
        advise(overview, "cgroups", "", "every cgroup");
    if (overview->functions)
        advise(overview, "", "-g fractal,5", "who calls the hot functions");
    if (has_switches)
        advise(overview, "", "--off-cpu", "where threads wait");
    advise(overview, "", "--format html -o profile.html", "all of it in a browser");
}

static struct error *find_hot_functions(struct overview *overview, struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct hist_options options = {.tasks = &settings->tasks,
                                   .frames = &settings->frames,
                                   .counts_idle = settings->idle,
                                   .relative = true,
                                   .most_entries = OVERVIEW_ROWS};
    sort_keys_add_known(&options.keys, "symbol,dso");
    RETURN_IF_ERROR(profile_init(&overview->profile, analysis, &options, 0, 1));
    RETURN_IF_ERROR(hist_resort(overview->profile.hist, "", nullptr, nullptr));
    vector_for_each (table, &overview->profile.hist->tables)
        if (!overview->functions && table->entries.count)
            overview->functions = table;
    overview->duration_ns = overview->profile.duration_ns;
    return nullptr;
}

struct error *overview_init(struct overview *overview, struct analysis *analysis) {
    struct replay *replay = analysis->replays.items[0];
    *overview = (struct overview){replay, account_options(analysis->settings)};
    RETURN_IF_ERROR(find_hot_functions(overview, analysis));
    const struct hist_table *functions = overview->functions;
    if (states_coverage(replay).switches) {
        struct time_span span = states_span(replay);
        overview->duration_ns = span.to - span.from;
        if (!overview->options.interval_ns)
            overview->options.interval_ns = round_interval(overview->duration_ns);
        RETURN_IF_ERROR(cgroup_accounts_init(&overview->accounts, replay, &overview->options,
                                             &analysis->notes));
        find_busy_groups(overview);
        find_worst_interval(overview);
    } else if (functions && map_get(&overview->profile.timed_events, functions->event)) {
        overview->cpu_ns = functions->kept.weight;
    }
    give_advice(overview);
    return nullptr;
}

void overview_deinit(struct overview *overview) {
    cgroup_accounts_deinit(&overview->accounts);
    profile_deinit(&overview->profile);
    vector_deinit(&overview->groups);
    vector_for_each (advice, &overview->advice)
        free(advice->command);
    vector_deinit(&overview->advice);
}
