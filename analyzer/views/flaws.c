#include "analyzer/views/flaws.h"

#include "analyzer/output/values.h"

#define MOST_BINARIES_NAMED 3

struct unnamed_code {
    struct binary *binary;
    uint64_t weight;
};

static bool matters(const struct hist_flaws *flaws, uint64_t weight) {
    return weight > flaws->kept / 100;
}

static int compare_unnamed(const void *left, const void *right) {
    const struct unnamed_code *a = left, *b = right;
    int order = compare_u64(b->weight, a->weight);
    return order ? order : strcmp(binary_name(a->binary), binary_name(b->binary));
}

static void note_unnamed(const struct hist_flaws *flaws, struct notes *notes) {
    AUTO_VECTOR VECTOR(struct unnamed_code) all = {};
    uint64_t weight = 0;
    map_for_each (slot, &flaws->unnamed) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        vector_push(&all,
                    (struct unnamed_code){(struct binary *)(uintptr_t)slot->key, slot->value});
        weight += slot->value;
    }
    if (!all.count || !matters(flaws, weight))
        return;
    vector_sort(&all, compare_unnamed);
    CLEANUP(buffer_deinit) struct buffer list = {};
    for (size_t i = 0; i < min_u64(all.count, MOST_BINARIES_NAMED); i++)
        if (!i || matters(flaws, all.items[i].weight))
            buffer_format(&list, "%s%s", i ? ", " : "", binary_name(all.items[i].binary));
    const char *reason = binary_missing_reason(all.items[0].binary);
    notes_add(notes, "%.1f%% of the weight has no function name, most of it in %s: %s",
              percent_of(weight, flaws->kept), buffer_string(&list),
              reason ? reason : "install its debug symbols, or name their folder with --debug-dir");
}

static char *describe_remedy(uint64_t copy_size, bool copies_stacks) {
    if (copy_size)
        return string_format("record with --call-graph dwarf,%u", (unsigned)copy_size);
    if (copies_stacks)
        return string_copy("a larger copy would not help: their files or unwind tables are missing "
                           "(try --symfs), JIT code keeps no frame pointers (give java "
                           "-XX:+PreserveFramePointer), or the kernel cannot copy more of them");
    return string_copy("they reach the kernel's depth limit: raise kernel.perf_event_max_stack, or "
                       "record with --call-graph dwarf,32768");
}

static void note_truncated(const struct hist_flaws *flaws, struct analysis *analysis) {
    if (!matters(flaws, flaws->truncated))
        return;
    uint64_t copy_size = 0;
    bool copies_stacks = false;
    vector_for_each (replay, &analysis->replays) {
        copy_size = max_u64(copy_size, unwind_advised_copy_size((*replay)->unwind_rules));
        vector_for_each (event, &(*replay)->trace->events.list)
            copies_stacks |= event->attr.sample_stack_user != 0;
    }
    AUTO_FREE char *remedy = describe_remedy(copy_size, copies_stacks);
    notes_add(&analysis->notes,
              "%.1f%% of the weight has stacks that are cut, under [truncated]; %s",
              percent_of(flaws->truncated, flaws->kept), remedy);
}

// perf records these two fields only if it is asked to.
static void note_missing_fields(unsigned needs, const struct trace *trace, struct notes *notes) {
    uint64_t fields = 0;
    vector_for_each (event, &trace->events.list)
        fields |= event->attr.sample_type;
    if (strcmp(trace->format, "perf.data") != 0)
        return;
    if (needs & NEED_CPU && !(fields & PERF_SAMPLE_CPU))
        notes_add(notes, "%s names no CPUs; record with perf record --sample-cpu", trace->path);
    if (needs & NEED_CGROUP && !(fields & PERF_SAMPLE_CGROUP))
        notes_add(notes, "%s names no cgroups; record with perf record --all-cgroups", trace->path);
}

static bool has_any_weight(const struct hist *hist) {
    vector_for_each (table, &hist->tables)
        if (table->all.samples)
            return true;
    return false;
}

void note_flaws(const struct hist *hist, struct analysis *analysis) {
    const struct hist_flaws *flaws = &hist->flaws;
    struct notes *notes = &analysis->notes;
    unsigned needs = hist_needs(hist);
    bool of_samples = hist->options.weighed == WEIGH_SAMPLES;
    vector_for_each (replay, &analysis->replays)
        note_missing_fields(sort_keys_needs(&hist->options.keys), (*replay)->trace, notes);
    if (!flaws->kept) {
        notes_add(notes, has_any_weight(hist) ? "nothing passes the filters"
                         : of_samples         ? "there is nothing to weigh: no task was sampled"
                                              : "there is nothing to weigh: no such wait was seen");
        return;
    }
    note_unnamed(flaws, notes);
    note_truncated(flaws, analysis);
    // Waits have a note of their own about frame pointers.
    if (needs & NEED_SYMBOLS && hist->options.weighed != WEIGH_OFF_CPU &&
        matters(flaws, flaws->astray))
        notes_add(notes,
                  "%.1f%% of the weight has [unknown] callers, the mark of code without frame "
                  "pointers; record with --call-graph dwarf",
                  percent_of(flaws->astray, flaws->kept));
    if (needs & NEED_LEAF && matters(flaws, flaws->unmapped))
        notes_add(notes,
                  "%.1f%% of the weight is in [unknown] code, for which the trace has no mapping: "
                  "tasks outside the recorder's PID namespace, or records that were lost",
                  percent_of(flaws->unmapped, flaws->kept));
    struct stack_shape shape = analysis->settings->shape;
    if (needs & NEED_CALLERS && !flaws->with_callers && hist->options.max_depth != 1 &&
        of_samples && !shape.kernel_only && !shape.user_only)
        notes_add(notes, "the samples have no callers; record with -g or --call-graph dwarf");
}
