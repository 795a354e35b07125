#include "analyzer/states/throttle_marks.h"

#include "src/parse.h"

#define THROTTLE_WORK "throttle_cfs_rq_work"
// The frames that tell are this close to the scheduler.
#define DEEPEST_MARK 8

bool kernel_marks_throttling(const struct trace *trace) {
    CLEANUP(buffer_deinit) struct buffer symbols = {};
    vector_for_each (fact, &trace->facts)
        if (fact->kind == FACT_FILE && fact->file.role == FILE_KALLSYMS &&
            trace_read_blob(trace, fact->file.blob, &symbols))
            return strstr(buffer_string(&symbols), " " THROTTLE_WORK);
    return false;
}

static enum mark_kind name_frame(const struct binaries *binaries, uint64_t return_address) {
    struct binary *kernel = binaries_find_kernel_code(binaries, return_address - 1);
    struct function function;
    if (!kernel || !binary_find_function(kernel, return_address - 1, 0, &function) ||
        !function.name)
        return OTHER_FRAME;
    if (has_prefix(function.name, THROTTLE_WORK))
        return THROTTLE_FRAME;
    if (has_prefix(function.name, "task_work_run"))
        return TASK_WORK_FRAME;
    return strstr(function.name, "cond_resched") ? RESCHEDULE_FRAME : OTHER_FRAME;
}

// A preemptible kernel switches inside the work; any other just after it, in the loop that ran it.
bool chain_shows_throttling(struct mark_finder *finder, const struct binaries *binaries,
                            struct words chain) {
    if (!chain.count || chain.items[0] != PERF_CONTEXT_KERNEL)
        return false;
    enum mark_kind callee = OTHER_FRAME;
    for (size_t i = 1; i < min_u64(chain.count, DEEPEST_MARK) && chain.items[i] < PERF_CONTEXT_MAX;
         i++) {
        struct known_frame *known = &finder->frames[chain.items[i] % KNOWN_FRAMES];
        if (known->address != chain.items[i])
            *known = (struct known_frame){chain.items[i], name_frame(binaries, chain.items[i])};
        enum mark_kind kind = known->kind;
        if (kind == THROTTLE_FRAME || (kind == TASK_WORK_FRAME && callee == RESCHEDULE_FRAME))
            return true;
        callee = kind;
    }
    return false;
}
