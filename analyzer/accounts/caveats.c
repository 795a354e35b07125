#include "analyzer/accounts/caveats.h"

#include "analyzer/accounts/groups.h"
#include "analyzer/waits/blind_spots.h"

bool hierarchy_is_empty(const struct replay *replay) {
    const struct map *paths = &replay->history.cgroup_paths;
    return paths->count == 1 && map_get(paths, ROOT_CGROUP_ID);
}

static bool samples_cgroups(const struct trace *trace) {
    vector_for_each (event, &trace->events.list)
        if (event->attr.sample_type & PERF_SAMPLE_CGROUP)
            return true;
    return false;
}

void note_missing_cgroups(const struct replay *replay, struct notes *notes) {
    const struct trace *trace = replay->trace;
    if (!samples_cgroups(trace))
        notes_add(notes, "%s: its samples do not name their cgroups; %s", trace->path,
                  trace_fact(trace, FACT_START)
                      ? "that takes Linux 5.7 with CONFIG_CGROUP_PERF"
                      : "record with cgrec, or with perf record --all-cgroups");
    else if (hierarchy_is_empty(replay))
        notes_add(
            notes,
            "%s: the perf_event cgroup hierarchy is empty, so every task reads as /, whatever "
            "its cgroup is elsewhere; to tell them apart, give them cgroups in %s",
            trace->path,
            strcmp(trace_property(trace, "cgroup_hierarchy"), "v1") == 0
                ? "the v1 mount of perf_event"
                : "the v2 hierarchy");
    else if (paths_begin_in_namespace(&replay->history))
        notes_add(
            notes,
            "%s was recorded in a cgroup namespace, whose root is / here; a cgroup outside it "
            "shows its id, which is the inode number of its folder",
            trace->path);
}

struct error *observe_cgroups(struct replay *replay, const struct account_options *options,
                              const struct observer *observer, struct notes *notes) {
    RETURN_IF_ERROR(options->share_pass
                        ? options->share_pass(options->argument, observer)
                        : observe_and_note(replay, observer, &(struct time_totals){}, notes));
    note_missing_cgroups(replay, notes);
    if (states_coverage(replay).unsure_idle)
        notes_add(notes,
                  "%s was recorded in a PID namespace without tracepoints, so a task outside it "
                  "that is in / may count as idle; record with --switches stacks, as root",
                  replay->trace->path);
    return nullptr;
}
