// One trace, opened and ready for questions.
#pragma once

#include "analyzer/replay/history.h"
#include "analyzer/replay/moment.h"
#include "analyzer/source/source.h"
#include "analyzer/unwind/unwind.h"

// Which part of a trace is looked at. Unlike a filter, it also narrows the totals.
struct selection {
    string_vector events; // Empty for the profiled ones.
    u32_vector cpus;      // Empty for all.
    struct time_filter time;
    uint64_t time_slice_ns; // The step of the sort key `time`.
    enum sample_detail detail;
};

struct replay {
    struct trace *trace;
    const struct catalog *catalog;
    const struct workers *workers;
    const struct selection *selection;
    name_id name;
    struct binaries *binaries;
    struct history history;
    struct unwind_rules *unwind_rules;
    struct source_index *sources;
    bool in_pid_namespace;   // Tasks outside it have id 0, as the idle task does.
    struct time_span window; // What `selection->time` leaves, on the trace's clock.
    struct map chosen_cpus;
    struct map event_aliases; // From an event's name to what an earlier trace calls it.
};

// The arguments outlive the replay.
[[nodiscard]] struct error *replay_open(const char *path, const struct selection *selection,
                                        const struct symbol_options *symbols,
                                        const struct catalog *catalog,
                                        const struct workers *workers, struct replay **replay);
void replay_destroy(struct replay *replay);

// From the start of the recording to its end. In a perf.data the first call reads every record.
struct time_span replay_span(struct replay *replay);
// False if the trace does not know the wall clock.
[[nodiscard]] bool replay_wall_clock(const struct replay *replay, uint64_t time,
                                     uint64_t *epoch_ns);

static inline bool replay_selects_cpu(const struct replay *replay, uint32_t cpu) {
    return !replay->chosen_cpus.count || map_get(&replay->chosen_cpus, cpu);
}
