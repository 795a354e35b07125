// The threads view: where each thread's time went, and how long it queued for a CPU.
#include "analyzer/output/thread_rows.h"
#include "analyzer/views/views.h"

struct error *show_threads(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct replay *replay = analysis->replays.items[0];
    CLEANUP(all_thread_times_deinit) struct all_thread_times times;
    RETURN_IF_ERROR(all_thread_times_init(&times, replay, &settings->tasks, settings->interval_ns,
                                          &analysis->notes));
    if (!times.rows.count)
        notes_add(&analysis->notes, "no thread passes the filters");
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    if (settings->format == FORMAT_TEXT)
        write_threads_header(output, replay->trace->path, &times);
    struct threads_layout layout = {&analysis->catalog, settings->format, settings->interval_ns};
    (settings->histogram ? write_delay_histograms : write_thread_rows)(output, &layout, &times);
    return NULL;
}
