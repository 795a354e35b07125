// The script view: every sample in time order, streamed.
#include "analyzer/output/script_text.h"
#include "analyzer/replay/sample_reader.h"
#include "analyzer/views/views.h"

struct script_worker {
    const struct script *script;
    struct task_cache tasks;
    struct resolver *resolver;
    struct unwinder *unwinder;
    struct frame_judge judge;
    struct script_writer writer;
    struct batch *batch;
};

struct script {
    const struct settings *settings;
    const struct replay *replay;
    struct sample_reader *reader;
    struct script_worker *workers;
    struct output *output;
};

static void add_sample(void *argument, const struct sample *sample, name_id event,
                       uint64_t weight) {
    struct script_worker *worker = argument;
    const struct settings *settings = worker->script->settings;
    const struct replay *replay = worker->script->replay;
    const struct task *task = task_cache_find(&worker->tasks, &replay->history, &sample->origin);
    struct raw_stack raw =
        raw_stack_of_sample(sample, task->layout, task->jit_time, worker->unwinder);
    struct stack_context context = {
        .event = event, .comm = task->comm, .pid = task->pid, .tid = task->tid};
    if (settings->tasks.cgroups.count)
        context_set_cgroup(&context, history_cgroup(&replay->history, sample->cgroup));
    if (!task->tid)
        identify_id_zero(worker->resolver, &raw, sample->cgroup, &context);
    if (!task_filter_passes(&settings->tasks, replay->catalog, &context))
        return;
    struct frame_list stack = resolve_stack(worker->resolver, &raw);
    if (settings->max_stack)
        stack.depth = min_u64(stack.depth, settings->max_stack);
    if (!frame_judge_keeps_stack(&worker->judge, stack.frames, stack.depth) ||
        !frame_judge_gives_row(&worker->judge, stack.frames[0]))
        return;
    bool has_chain =
        sample->origin.event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER);
    script_add_item(&worker->writer,
                    &(struct script_sample){sample, &context, weight, task->jit_time, stack,
                                            resolved_addresses(worker->resolver), has_chain},
                    worker->batch);
}

static void decode_chunk(void *argument, size_t chunk, unsigned worker, struct batch *batch) {
    struct script *script = argument;
    script->workers[worker].batch = batch;
    sample_reader_read(script->reader, chunk, worker, add_sample, &script->workers[worker]);
}

static struct error *write_items(void *argument, const struct keyed *order, size_t count,
                                 const uint8_t *bytes) {
    struct output *output = ((struct script *)argument)->output;
    for (size_t i = 0; i < count; i++)
        script_write_item(output, bytes + order[i].value);
    return output_check(output);
}

static int widest_event_name(const struct script *script) {
    size_t widest = 0;
    vector_for_each (name, sample_reader_events(script->reader))
        widest = max_u64(widest, strlen(catalog_name(script->replay->catalog, *name)));
    return (int)widest;
}

static struct error *stream(struct analysis *analysis, struct script *script, unsigned needs) {
    struct replay *replay = analysis->replays.items[0];
    trace_find_times(replay->trace, &analysis->workers);
    RETURN_IF_ERROR(analysis_open_output(analysis, &script->output));
    script->workers = allocate_zeroed(analysis->workers.count, sizeof *script->workers);
    for (unsigned i = 0; i < analysis->workers.count; i++) {
        struct script_worker *worker = &script->workers[i];
        worker->script = script;
        worker->resolver = resolver_create(replay, needs);
        worker->unwinder = unwinder_create(replay->unwind_rules);
        worker->judge = (struct frame_judge){&script->settings->frames, replay->catalog};
        worker->writer = (struct script_writer){replay->catalog, widest_event_name(script)};
    }
    struct error *error = run_ordered_pass(
        replay->trace, &analysis->workers,
        &(struct ordered_pass){"Writing samples", decode_chunk, write_items, script});
    for (unsigned i = 0; i < analysis->workers.count; i++) {
        resolver_destroy(script->workers[i].resolver);
        unwinder_destroy(script->workers[i].unwinder);
        frame_judge_deinit(&script->workers[i].judge);
        script_writer_deinit(&script->workers[i].writer);
    }
    free(script->workers);
    CLEANUP(census_deinit) struct census census;
    sample_reader_census(script->reader, &census);
    census_note_gaps(&census, replay, &analysis->notes);
    return error;
}

struct error *show_script(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    unsigned needs = NEED_STACKS | NEED_ADDRESSES | NEED_COMM | NEED_CGROUP |
                     (settings->inlines ? NEED_INLINES : 0);
    struct script script = {settings, analysis->replays.items[0]};
    RETURN_IF_ERROR(sample_reader_create(analysis->replays.items[0], needs, &script.reader));
    struct error *error = stream(analysis, &script, needs);
    sample_reader_destroy(script.reader);
    return error;
}
