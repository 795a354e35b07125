// The script view: every sample in time order, streamed.
#include "analyzer/output/script_text.h"
#include "analyzer/replay/event_choice.h"
#include "analyzer/views/sample_stream.h"
#include "analyzer/views/views.h"

struct script {
    struct output *output;
    struct script_writer *writers; // By worker.
};

static void add_item(void *argument, unsigned worker, const struct whole_sample *sample,
                     struct batch *batch) {
    script_add_item(&((struct script *)argument)->writers[worker], sample, batch);
}

static void write_item(void *argument, uint64_t, const void *item) {
    script_write_item(((struct script *)argument)->output, item);
}

struct error *show_script(struct analysis *analysis) {
    AUTO_VECTOR u32_vector events = {};
    RETURN_IF_ERROR(choose_events(analysis->replays.items[0], &events));
    size_t widest = 0;
    vector_for_each (name, &events)
        widest = max_u64(widest, strlen(catalog_name(&analysis->catalog, *name)));

    struct script script;
    trace_find_times(analysis->replays.items[0]->trace, &analysis->workers);
    RETURN_IF_ERROR(analysis_open_output(analysis, &script.output));
    script.writers = allocate_zeroed(analysis->workers.count, sizeof *script.writers);
    for (unsigned i = 0; i < analysis->workers.count; i++)
        script.writers[i] =
            (struct script_writer){&analysis->catalog, (int)widest, analysis->settings->shows_pids,
                                   analysis->settings->shows_ns};
    struct error *error =
        stream_samples(analysis, &(struct sample_stream){NEED_STACKS | NEED_ADDRESSES, true,
                                                         add_item, write_item, &script});
    for (unsigned i = 0; i < analysis->workers.count; i++)
        script_writer_deinit(&script.writers[i]);
    free(script.writers);
    return error;
}
