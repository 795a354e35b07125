// The threads view: where each thread's time went, and how long it queued for a CPU.
#include "analyzer/output/thread_rows.h"
#include "analyzer/views/views.h"

struct placed_row {
    const char *group;
    size_t rank;
    struct thread_times row;
};

static int compare_placed(const void *left, const void *right) {
    const struct placed_row *a = left, *b = right;
    int order = compare_u64(a->row.task.time, b->row.task.time);
    order = order ? order : strcmp(a->group, b->group);
    return order ? order : compare_u64(a->rank, b->rank);
}

// Within a group, the rows keep their order.
static void gather_groups(struct all_thread_times *times, const struct threads_layout *layout) {
    AUTO_VECTOR VECTOR(struct placed_row) placed = {};
    vector_for_each (row, &times->rows) {
        name_id group = (name_id)sort_key_value(layout->group, &row->task);
        vector_push(&placed,
                    (struct placed_row){catalog_name(layout->catalog, group), placed.count, *row});
    }
    vector_sort(&placed, compare_placed);
    for (size_t i = 0; i < placed.count; i++)
        times->rows.items[i] = placed.items[i].row;
}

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
    for (size_t i = 0; !layout.group && i < settings->keys.count; i++)
        if (settings->keys.items[i]->needs & NEED_CGROUP)
            layout.group = settings->keys.items[i];
    if (layout.group)
        gather_groups(&times, &layout);
    (settings->histogram ? write_delay_histograms : write_thread_rows)(output, &layout, &times);
    return nullptr;
}
