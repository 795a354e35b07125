#include "analyzer/views/account_settings.h"

#include "analyzer/views/views.h"

static const struct column grouping_columns[] = {
    [BY_CGROUP] = {"cgroup", "Cgroup", COLUMN_TEXT},
    [BY_CONTAINER] = {"container", "Container", COLUMN_TEXT},
    [BY_POD] = {"pod", "Pod", COLUMN_TEXT},
};

struct column grouping_column(enum grouping grouping) {
    return grouping_columns[grouping];
}

struct account_options account_options(const struct settings *settings) {
    struct account_options options = {&settings->tasks, BY_CGROUP, settings->levels,
                                      settings->interval_ns};
    // The finest that was asked for.
    for (size_t grouping = ARRAY_SIZE(grouping_columns); grouping--;)
        if (sort_keys_find(&settings->keys, grouping_columns[grouping].name) >= 0)
            options.grouping = (enum grouping)grouping;
    if (!options.interval_ns && sort_keys_find(&settings->keys, "time") >= 0)
        options.interval_ns = settings->selection.time_slice_ns;
    return options;
}

static struct error *check_keys(const struct settings *settings, unsigned needs,
                                const char *names) {
    if (settings->weighed != WEIGH_SAMPLES)
        return error_wrong_call(
            "--off-cpu and --wall weigh stacks, which the %s view does not show",
            settings->view->name);
    for (size_t i = 0; i < settings->keys.count; i++)
        if (!(settings->keys.items[i]->needs & (needs | NEED_CGROUP | NEED_TIME)))
            return error_wrong_call("the %s view cannot sort by %s; it takes %scgroup, container, "
                                    "pod and time",
                                    settings->view->name, settings->keys.items[i]->name, names);
    return nullptr;
}

struct error *check_cgroups_settings(const struct settings *settings) {
    return check_keys(settings, 0, "");
}

struct error *check_neighbours_settings(const struct settings *settings) {
    return check_keys(settings, NEED_COMM | NEED_PID | NEED_TID | NEED_CPU,
                      "comm, pid, tid, cpu, ");
}

struct error *check_stat_settings(const struct settings *settings) {
    return check_keys(settings, NEED_CPU, "cpu, ");
}
