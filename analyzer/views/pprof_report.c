// The report view in pprof's format.
#include "analyzer/output/pprof.h"
#include "analyzer/views/profile.h"
#include "analyzer/views/views.h"

struct error *show_pprof(struct analysis *analysis) {
    struct hist_options options = stack_profile_options(analysis->settings);
    sort_keys_add_known(&options.keys, "pid,cgroup,container,pod");
    if (options.weighed != WEIGH_SAMPLES)
        sort_keys_add_known(&options.keys, "state");
    options.extra_needs |= NEED_BINARIES | NEED_LINES | NEED_INLINES;
    CLEANUP(profile_deinit) struct profile profile;
    RETURN_IF_ERROR(profile_init(&profile, analysis, &options, 0, analysis->replays.count));
    const struct hist_table *table = profile_one_table(&profile, &analysis->notes);
    CLEANUP(code_stacks_deinit) struct code_stacks stacks;
    RETURN_IF_ERROR(
        code_stacks_init(&stacks, profile.hist, table, &(struct graph_options){GRAPH_NONE}));

    bool is_time = map_get(&profile.timed_events, table->event);
    bool is_cpu_time = is_time && options.weighed == WEIGH_SAMPLES;
    struct pprof_header header = {is_cpu_time ? "cpu"
                                              : catalog_name(&analysis->catalog, table->event),
                                  is_time, profile.start_epoch_ns, profile.duration_ns};
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    write_pprof(output, &header, &stacks);
    return nullptr;
}
