#include "analyzer/views/sample_stream.h"

#include "analyzer/replay/sample_reader.h"

struct stream_worker {
    const struct streaming *streaming;
    unsigned number;
    struct task_cache tasks;
    struct resolver *resolver;
    struct unwinder *unwinder;
    struct frame_judge judge;
    struct batch *batch;
};

struct streaming {
    const struct sample_stream *stream;
    const struct analysis *analysis;
    const struct replay *replay;
    struct sample_reader *reader;
    struct stream_worker *workers;
};

static void add_sample(void *argument, const struct sample *sample, name_id event,
                       uint64_t weight) {
    struct stream_worker *worker = argument;
    const struct sample_stream *stream = worker->streaming->stream;
    const struct settings *settings = worker->streaming->analysis->settings;
    const struct replay *replay = worker->streaming->replay;
    const struct task *task = task_cache_find(&worker->tasks, &replay->history, &sample->origin);
    struct raw_stack raw =
        raw_stack_of_sample(sample, task->layout, task->jit_time, worker->unwinder);
    struct stack_context context = {.event = event,
                                    .comm = task->comm,
                                    .pid = task->pid,
                                    .tid = task->tid,
                                    .kernel_thread = thread_is_kernels(task->thread)};
    if (settings->tasks.cgroups.count)
        context_set_cgroup(&context, history_cgroup(&replay->history, sample->cgroup));
    if (!task->tid)
        identify_id_zero(worker->resolver, &raw, sample->cgroup, &context);
    if ((context.idle && !stream->counts_idle) ||
        !task_filter_passes(&settings->tasks, replay->catalog, &context))
        return;
    struct frame_list stack = resolve_stack(worker->resolver, &raw);
    if (settings->max_stack)
        stack.depth = min_u64(stack.depth, settings->max_stack);
    if (!frame_judge_keeps_stack(&worker->judge, stack.frames, stack.depth) ||
        !frame_judge_gives_row(&worker->judge, stack.frames[0]))
        return;
    bool has_chain =
        sample->origin.event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER);
    stream->add_item(stream->argument, worker->number,
                     &(struct whole_sample){sample, &context, weight, task->jit_time, stack,
                                            resolved_addresses(worker->resolver), has_chain},
                     worker->batch);
}

static void decode_chunk(void *argument, size_t chunk, unsigned worker, struct batch *batch) {
    struct streaming *streaming = argument;
    streaming->workers[worker].batch = batch;
    sample_reader_read(streaming->reader, chunk, worker, add_sample, &streaming->workers[worker]);
}

static struct error *write_items(void *argument, const struct ordered_item *items, size_t count) {
    const struct streaming *streaming = argument;
    for (size_t i = 0; i < count; i++)
        streaming->stream->write(streaming->stream->argument, items[i].time, items[i].bytes);
    return output_check(&streaming->analysis->output);
}

struct error *stream_samples(struct analysis *analysis, const struct sample_stream *stream) {
    const struct settings *settings = analysis->settings;
    struct replay *replay = analysis->replays.items[0];
    // Asking for the cgroup has each sample's tail decoded, which raw_stack_of_sample relies on.
    unsigned needs = stream->needs | NEED_COMM | NEED_CGROUP | NEED_THREAD_KIND |
                     frame_filter_needs(&settings->frames) | (settings->inlines ? NEED_INLINES : 0);
    struct streaming streaming = {stream, analysis, replay};
    RETURN_IF_ERROR(sample_reader_create(replay, needs, &streaming.reader));
    streaming.workers = allocate_zeroed(analysis->workers.count, sizeof *streaming.workers);
    for (unsigned i = 0; i < analysis->workers.count; i++) {
        struct stream_worker *worker = &streaming.workers[i];
        worker->streaming = &streaming;
        worker->number = i;
        worker->resolver = resolver_create(replay, needs);
        worker->unwinder = needs & NEED_CALLERS ? unwinder_create(replay->unwind_rules) : nullptr;
        worker->judge = (struct frame_judge){&settings->frames, replay->catalog};
    }
    struct error *error = run_ordered_pass(
        replay->trace, &analysis->workers,
        &(struct ordered_pass){"Writing samples", decode_chunk, write_items, &streaming});
    for (unsigned i = 0; i < analysis->workers.count; i++) {
        resolver_destroy(streaming.workers[i].resolver);
        unwinder_destroy(streaming.workers[i].unwinder);
        frame_judge_deinit(&streaming.workers[i].judge);
    }
    free(streaming.workers);
    CLEANUP(census_deinit) struct census census;
    sample_reader_census(streaming.reader, &census);
    census_note_gaps(&census, replay, &analysis->notes);
    sample_reader_destroy(streaming.reader);
    return error;
}
