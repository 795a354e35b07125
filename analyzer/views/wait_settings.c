// Refuses the options about waits that contradict each other, or the view.
#include "analyzer/views/views.h"

// These are offcputime's refusals.
static struct error *check_thread_and_stack_choice(const struct settings *settings) {
    const struct task_filter *tasks = &settings->tasks;
    if (tasks->user_threads_only && tasks->kernel_threads_only)
        return error_wrong_call("-u and -k do not go together: no thread would be left");
    if ((tasks->user_threads_only || tasks->kernel_threads_only) &&
        (tasks->pids.count || tasks->tids.count))
        return error_wrong_call("-u and -k do not go with -p or -t: each picks the threads");
    if (settings->shape.user_only && settings->shape.kernel_only)
        return error_wrong_call("-U and -K do not go together: no frame would be left");
    if (settings->shape.user_only && tasks->kernel_threads_only)
        return error_wrong_call("-k and -U do not go together: kernel threads have no user frames");
    return nullptr;
}

static struct error *check_wait_options(const struct settings *settings) {
    const struct wait_filter *waits = &settings->waits;
    view_function *show = settings->view->show;
    if (waits->longest_ns && waits->shortest_ns > waits->longest_ns)
        return error_wrong_call("-m is above -M, so no wait would be left");
    if (wait_filter_is_set(waits) && show == show_threads)
        return error_wrong_call("-m, -M and --state do not go with threads, whose times add up");
    if (wait_filter_is_set(waits) && settings->weighed == WEIGH_SAMPLES && show != show_waits)
        return error_wrong_call("-m, -M and --state pick waits: add --off-cpu or --wall");
    if (sort_keys_needs(&settings->keys) & (NEED_STATE | NEED_WAKER) &&
        settings->weighed == WEIGH_SAMPLES && show != show_waits && show != show_threads)
        return error_wrong_call(
            "the sort keys state and waker are of waits: add --off-cpu or --wall");
    if (settings->weighed == WEIGH_OFF_CPU && settings->selection.events.count)
        return error_wrong_call("-e and --off-cpu do not go together: each says what is weighed");
    if (settings->weighed == WEIGH_OFF_CPU && waits->states >> STATE_RUNNING & 1)
        return error_wrong_call("running is not off the CPU: --wall weighs that too");
    if (settings->weighed != WEIGH_SAMPLES && (show == show_script || show == show_stat))
        return error_wrong_call("the %s view does not weigh waits; the waits view lists them",
                                settings->view->name);
    if (wait_filter_is_set(waits) && settings->format == FORMAT_TIMELINE)
        return error_wrong_call("-m, -M and --state do not go with a timeline, which has no holes");
    if (settings->histogram && show != show_threads)
        return error_wrong_call("--histogram is for the threads view");
    if (settings->per_stack && show != show_waits)
        return error_wrong_call("--per-stack is for the waits view");
    if (settings->weighed != WEIGH_SAMPLES && settings->branches)
        return error_wrong_call(
            "-b goes with neither --off-cpu nor --wall: a wait has no branches");
    return nullptr;
}

struct error *check_wait_settings(const struct settings *settings) {
    RETURN_IF_ERROR(check_thread_and_stack_choice(settings));
    return check_wait_options(settings);
}
