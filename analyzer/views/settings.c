#include "analyzer/views/settings.h"

// Each worker has caches of some 10 MB, which on a host of 256 CPUs would add up.
#define MOST_DEFAULT_WORKERS 32

void settings_init(struct settings *settings) {
    *settings = (struct settings){.selection.time_slice_ns = 100 * NS_PER_MS,
                                  .graph.threshold = DEFAULT_GRAPH_THRESHOLD,
                                  .jobs = min_u64(available_cpus(), MOST_DEFAULT_WORKERS)};
}

void settings_deinit(struct settings *settings) {
    vector_deinit(&settings->traces);
    string_vector_deinit(&settings->selection.events);
    vector_deinit(&settings->selection.cpus);
    task_filter_deinit(&settings->tasks);
    frame_filter_deinit(&settings->frames);
    string_vector_deinit(&settings->symbols.debug_dirs);
    string_vector_deinit(&settings->source_dirs);
}
