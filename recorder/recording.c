#include "recorder/recording.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "recorder/capture/host.h"
#include "recorder/capture/proc.h"
#include "recorder/cpu_visit.h"
#include "recorder/events/totals.h"
#include "recorder/output/signals.h"

#define TICK_NS SHORTEST_PACE_NS
#define FLUSH_INTERVAL_NS (800 * NS_PER_MS)
// Reading a counter interrupts the CPU that it is on.
#define MOST_SUBJECTS_READ_OFTEN 64

static void raise_limit(int resource) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
}

static struct error *find_target(struct recording *recording) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    const char *online = read_text(&contents, "/sys/devices/system/cpu/online");
    if (!online)
        return error_from_errno("cannot read /sys/devices/system/cpu/online");
    RETURN_IF_ERROR(target_init(&recording->target, &recording->settings->target, online));
    if (recording->target.kind == TARGET_COMMAND)
        vector_push(&recording->target.pids, (uint32_t)recording->workload->pid);
    return nullptr;
}

static void add_cpu_list(struct journal *journal, const char *key, const u32_vector *cpus) {
    AUTO_FREE char *list = format_cpu_list(cpus);
    journal_property(journal, key, list);
}

static void describe(struct recording *recording, char *const *argv) {
    struct journal *journal = &recording->journal;
    const struct target *target = &recording->target;
    capture_host(journal, argv);
    add_cpu_list(journal, "cpus", &target->cpus);
    add_cpu_list(journal, "online_cpus", &target->online_cpus);
    journal_property(journal, "target", target_kind_name(target->kind));
    journal_property(journal, "switches", switch_detail_name(recording->settings->events.switches));
    if (target->hierarchy.mount)
        journal_property(journal, "cgroup_hierarchy", target->hierarchy.is_v1 ? "v1" : "v2");
    tracefs_describe(&recording->plan.tracefs, journal);
    AUTO_FREE char *left_out = plan_left_out(&recording->plan);
    if (!left_out)
        return;
    journal_property(journal, "left_out", left_out);
    notes_add(&recording->notes, "left out %s", left_out);
}

static struct error *open_events(struct recording *recording, const struct abilities *abilities) {
    const struct recorder_settings *settings = recording->settings;
    struct plan *plan = &recording->plan;
    struct drain *drain = &recording->drain;
    RETURN_IF_ERROR(plan_init(plan, &settings->events, &recording->target, abilities));
    struct stack_choice stacks = settings->events.stacks;
    RETURN_IF_ERROR(
        drain_init(drain,
                   (struct stream_context){&plan->events, &recording->target,
                                           recording->journal.sink, recording->capture},
                   abilities,
                   (struct drain_options){settings->ring_size, settings->threads,
                                          stacks.kind == STACKS_COPIED ? stacks.copy_size : 0}));
    // The usual limit halves the default rings, which does no harm.
    if (drain->ring_size < drain->wanted_ring_size / (settings->ring_size ? 1 : 2))
        plan_leave_out(plan, "ring space, leaving %zu of %zu KiB (raise ulimit -l)",
                       drain->ring_size / KIB, drain->wanted_ring_size / KIB);
    return descriptors_init(&recording->descriptors, plan, drain);
}

struct error *recording_init(struct recording *recording, const struct recorder_settings *settings,
                             char *const *argv, struct workload *workload) {
    *recording = (struct recording){settings, workload, .destination.fd = -1};
    // The command was forked already, and keeps its own limits.
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_MEMLOCK);
    RETURN_IF_ERROR(find_target(recording));
    RETURN_IF_ERROR(destination_init(&recording->destination, settings->output));
    struct journal *journal = &recording->journal;
    journal->sink = sink_create(recording->destination.fd, settings->max_size);
    recording->capture = capture_create(
        journal, &recording->target,
        (struct capture_options){settings->symbols, settings->events.stacks.kind == STACKS_COPIED,
                                 settings->events.switches == SWITCHES_STACKS});
    struct abilities abilities;
    RETURN_IF_ERROR(abilities_init(&abilities, recording->target.cpus.items[0]));
    if (abilities.kernel)
        RETURN_IF_ERROR(capture_start_kernel(recording->capture));
    RETURN_IF_ERROR(open_events(recording, &abilities));
    describe(recording, argv);
    quota_watch_init(&recording->quotas, journal, &recording->target.hierarchy);
    RETURN_IF_ERROR(sink_begin(journal->sink, &recording->plan.events));
    return drain_start(&recording->drain);
}

static void end_capture(struct recording *recording) {
    if (recording->capture && !recording->capture_ended)
        recording->capture_hangs = !capture_finish(recording->capture, &recording->notes);
    recording->capture_ended = true;
}

void recording_deinit(struct recording *recording) {
    drain_deinit(&recording->drain);
    end_capture(recording);
    if (!recording->capture_hangs) {
        capture_destroy(recording->capture);
        sink_destroy(recording->journal.sink);
        journal_deinit(&recording->journal);
        descriptors_deinit(&recording->descriptors);
        plan_deinit(&recording->plan);
        target_deinit(&recording->target);
    }
    quota_watch_deinit(&recording->quotas);
    destination_deinit(&recording->destination);
    notes_deinit(&recording->notes);
}

static void visit_each_cpu(const struct recording *recording) {
    if (recording->target.kind != TARGET_COMMAND &&
        recording->settings->events.switches != SWITCHES_NONE)
        visit_cpus(&recording->target.cpus);
}

static void poll_quotas(struct recording *recording, bool at_edge) {
    if (recording->settings->events.switches != SWITCHES_NONE)
        quota_watch_poll(&recording->quotas, at_edge);
}

static struct error *start(struct recording *recording) {
    descriptors_enable(&recording->descriptors, false);
    RETURN_IF_ERROR(capture_start(recording->capture, &recording->plan.events));
    poll_quotas(recording, true);
    visit_each_cpu(recording);
    store_counter_totals(&recording->descriptors, &recording->journal);
    descriptors_enable(&recording->descriptors, true);
    recording->span.from = now_ns();
    journal_fact(&recording->journal, &(struct fact){FACT_START, recording->span.from});
    RETURN_IF_ERROR(workload_release(recording->workload));
    journal_flush(&recording->journal);
    struct error *unnamed = destination_publish(&recording->destination);
    if (unnamed) // The command runs by now, and the trace is no worse for it.
        notes_add(&recording->notes, "%s", unnamed->message);
    error_destroy(unnamed);
    return nullptr;
}

static bool has_reason_to_stop(struct recording *recording) {
    const struct sink *sink = recording->journal.sink;
    if (stop_signal() || sink_is_full(sink) || sink_has_failed(sink) ||
        now_ns() - recording->span.from >= recording->settings->duration_ns)
        return true;
    if (recording->workload->words[0] && workload_has_ended(recording->workload))
        return true;
    enum target_kind kind = recording->target.kind;
    return (kind == TARGET_PROCESSES || kind == TARGET_THREADS) &&
           descriptors_have_hung_up(&recording->descriptors);
}

static void stop(struct recording *recording) {
    visit_each_cpu(recording);
    recording->span.to = now_ns();
    store_counter_totals(&recording->descriptors, &recording->journal);
    descriptors_disable(&recording->descriptors);
    journal_fact(&recording->journal, &(struct fact){FACT_STOP, recording->span.to});
    poll_quotas(recording, true);
    drain_stop(&recording->drain);
    drain_flush(&recording->drain, &recording->journal);
}

struct error *recording_run(struct recording *recording) {
    RETURN_IF_ERROR(start(recording));
    uint64_t began = recording->span.from, flushed = began;
    uint64_t end = began + min_u64(recording->settings->duration_ns, UINT64_MAX - began);
    for (;;) {
        uint64_t next_tick = now_ns() + TICK_NS - (now_ns() - began) % TICK_NS;
        sleep_until_woken(min_u64(next_tick, end));
        if (has_reason_to_stop(recording))
            break;
        poll_quotas(recording, false);
        if (now_ns() - flushed < FLUSH_INTERVAL_NS)
            continue;
        flushed = now_ns();
        if (recording->descriptors.subjects <= MOST_SUBJECTS_READ_OFTEN)
            store_counter_totals(&recording->descriptors, &recording->journal);
        drain_flush(&recording->drain, &recording->journal);
    }
    stop(recording);
    return nullptr;
}

static void store_losses(struct recording *recording) {
    struct journal *journal = &recording->journal;
    report_last_losses(&recording->descriptors, now_ns());
    struct record_counts counts = drain_counts(&recording->drain);
    journal_fact(journal, &(struct fact){FACT_LOST, recording->span.to, .lost = {counts.lost}});
    AUTO_FREE char *discarded = string_format("%" PRIu64, counts.discarded);
    if (counts.discarded)
        journal_property(journal, "discarded_samples", discarded);
    if (counts.discarded > counts.samples / 100 + 1)
        notes_add(&recording->notes, "the kernel discarded %s samples, though the rings had room",
                  discarded);
}

struct error *recording_finish(struct recording *recording) {
    struct journal *journal = &recording->journal;
    store_losses(recording);
    end_capture(recording);
    const char *unmatched = quota_watch_unmatched(&recording->quotas);
    if (unmatched)
        notes_add(&recording->notes,
                  "the quota of %s throttled, but no cgroup of the perf_event hierarchy holds just "
                  "its tasks, so the trace cannot show that",
                  unmatched);
    drain_flush(&recording->drain, journal);
    return sink_end(journal->sink, now_ns());
}
