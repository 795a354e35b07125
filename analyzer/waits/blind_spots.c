#include "analyzer/waits/blind_spots.h"

uint64_t time_totals_sum(const struct time_totals *totals) {
    uint64_t sum = 0;
    for (size_t state = 0; state < STATE_COUNT; state++)
        sum += totals->ns[state];
    return sum;
}

static const char *remedy_for_missing_events(const struct trace *trace) {
    const char *switches = trace_property(trace, "switches");
    if (!*switches)
        return "record with perf record -a -g --switch-events -e sched:sched_switch -e "
               "sched:sched_waking, or with cgrec";
    if (strcmp(switches, "stacks") != 0)
        return "record with --switches stacks";
    return "the kernel did not permit them; record as root";
}

static void note_missing_events(const struct replay *replay, bool wants_stacks,
                                struct notes *notes) {
    struct states_coverage coverage = states_coverage(replay);
    bool lacks_stacks = wants_stacks && !coverage.switch_stacks;
    if (coverage.misses_cpus)
        notes_add(notes,
                  "%s has only some CPUs, so a thread that seems asleep may have run on another; "
                  "pin the threads, or record with -a",
                  replay->trace->path);
    coverage.all_wakeups |= coverage.misses_cpus && coverage.wakeups;
    if (!lacks_stacks && coverage.all_wakeups)
        return;
    const char *wakeups = coverage.wakeups ? "no wakeups from outside its target" : "no wakeups";
    notes_add(notes, "%s has %s%s%s%s: %s", replay->trace->path,
              lacks_stacks ? "the lengths of waits, but no stacks for them" : "",
              lacks_stacks && !coverage.all_wakeups ? ", and " : "",
              coverage.all_wakeups ? "" : wakeups,
              coverage.all_wakeups ? "" : ", so the delay after one counts as blocked",
              remedy_for_missing_events(replay->trace));
}

struct error *observe_and_note(struct replay *replay, const struct observer *observer,
                               const struct time_totals *totals, struct notes *notes) {
    CLEANUP(census_deinit) struct census census = {};
    RETURN_IF_ERROR(observe_states(replay, observer, &census));
    census_note_gaps(&census, replay, notes);
    note_missing_events(replay, observer->identify_stack, notes);
    uint64_t all = time_totals_sum(totals);
    if (totals->ns[STATE_UNKNOWN] > all / 100)
        notes_add(notes, "%s: %.3f s of the threads' time is unknown, and counts as no wait: %s",
                  replay->trace->path, (double)totals->ns[STATE_UNKNOWN] / NS_PER_SECOND,
                  census_lost(&census, replay)
                      ? "their records were lost"
                      : "they were on CPUs or in cgroups that were not recorded, or not yet seen");
    return nullptr;
}
