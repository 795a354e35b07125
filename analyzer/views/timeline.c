// --format timeline: what each CPU and thread did, moment by moment, streamed.
#include "analyzer/output/timeline_json.h"
#include "analyzer/replay/event_choice.h"
#include "analyzer/states/actor_filter.h"
#include "analyzer/views/sample_stream.h"
#include "analyzer/views/views.h"
#include "analyzer/waits/blind_spots.h"

struct drawing {
    struct timeline_writer writer;
    struct actor_filter filter;
    struct time_span span;
    struct time_totals totals;
    bool has_whole_cpus;
    bool lacks_cpus;
};

struct sample_item {
    struct track track;
    name_id event;
    name_id function;
};

static void on_slice(void *argument, const struct slice *slice) {
    struct drawing *drawing = argument;
    enum actor_kind kind = slice->holder->kind;
    if (slice->cpu == NO_ID)
        drawing->lacks_cpus = true;
    else if ((kind == ACTOR_THREAD || kind == ACTOR_OUTSIDER) &&
             slice->span.to > slice->span.from && actor_passes(&drawing->filter, slice->holder))
        timeline_write_slice(&drawing->writer, slice);
}

static void on_interval(void *argument, const struct interval *interval) {
    struct drawing *drawing = argument;
    if (!actor_passes(&drawing->filter, interval->actor))
        return;
    time_totals_add(&drawing->totals, interval);
    timeline_write_interval(&drawing->writer, interval);
}

// An arrow needs a run to start from. There is none on a CPU that -C leaves out and, unless whole
// CPUs were recorded, none outside the target or after an exit, as when a thread wakes its joiner.
static bool waker_is_drawn(struct drawing *drawing, const struct wait *wait) {
    const struct actor *waker = wait->waker;
    if (waker->kind != ACTOR_THREAD || drawing->filter.replay->chosen_cpus.count ||
        !actor_passes(&drawing->filter, waker))
        return false;
    bool has_exited = waker->thread && waker->thread->exited <= wait->woken_at;
    return drawing->has_whole_cpus || (!has_exited && timeline_has_track(&drawing->writer, waker));
}

static void on_wait(void *argument, const struct wait *wait) {
    struct drawing *drawing = argument;
    if (wait->waker && time_span_holds(drawing->span, wait->woken_at) &&
        actor_passes(&drawing->filter, wait->actor))
        timeline_write_wakeup(&drawing->writer, wait, waker_is_drawn(drawing, wait));
}

static void add_sample(void *argument, unsigned, const struct whole_sample *sample,
                       struct batch *batch) {
    const struct catalog *catalog = ((const struct drawing *)argument)->writer.catalog;
    const struct stack_context *context = sample->context;
    struct sample_item *item = batch_add(batch, sample->sample->origin.time, sizeof *item);
    *item = (struct sample_item){{context->pid, context->tid, context->comm},
                                 context->event,
                                 catalog_frame(catalog, sample->stack.frames[0])->symbol};
}

static void write_sample(void *argument, uint64_t time, const void *bytes) {
    const struct sample_item *item = bytes;
    timeline_write_sample(&((struct drawing *)argument)->writer, item->track, time, item->event,
                          item->function);
}

static struct error *write_events(struct analysis *analysis, struct drawing *drawing) {
    struct replay *replay = analysis->replays.items[0];
    if (states_coverage(replay).switches)
        RETURN_IF_ERROR(observe_and_note(replay,
                                         &(struct observer){drawing, .interval = on_interval,
                                                            .wait = on_wait, .slice = on_slice},
                                         &drawing->totals, &analysis->notes));
    else
        notes_add(&analysis->notes, "the trace has no context switches, so the timeline shows only "
                                    "samples; cgrec records switches by default");
    if (drawing->lacks_cpus)
        notes_add(&analysis->notes, "the trace names no CPUs, so they have no tracks; perf record "
                                    "needs -a or --sample-cpu for that");
    return stream_samples(analysis, &(struct sample_stream){NEED_LEAF | NEED_SYMBOLS,
                                                            analysis->settings->idle, add_sample,
                                                            write_sample, drawing});
}

struct error *check_timeline_settings(const struct settings *settings) {
    if (settings->traces.count > 1)
        return error_wrong_call("a timeline shows one trace");
    if (settings->weighed != WEIGH_SAMPLES)
        return error_wrong_call(
            "a timeline shows every state, so it takes neither --off-cpu nor --wall");
    return nullptr;
}

struct error *show_timeline(struct analysis *analysis) {
    struct replay *replay = analysis->replays.items[0];
    AUTO_VECTOR u32_vector events = {};
    RETURN_IF_ERROR(choose_events(replay, &events));
    struct drawing drawing = {.span = states_span(replay),
                              .has_whole_cpus = states_coverage(replay).whole_cpus};
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    actor_filter_init(&drawing.filter, &analysis->settings->tasks, replay);
    timeline_begin(&drawing.writer, output, &analysis->catalog, replay_span(replay).from);
    struct error *error = write_events(analysis, &drawing);
    timeline_end(&drawing.writer);
    actor_filter_deinit(&drawing.filter);
    return error;
}
