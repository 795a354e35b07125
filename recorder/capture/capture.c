#include "recorder/capture/capture.h"

#include <fcntl.h>

#include "recorder/capture/cgroup_names.h"
#include "recorder/capture/jit.h"
#include "recorder/capture/kernel.h"
#include "recorder/capture/kubelet.h"
#include "recorder/capture/pace.h"
#include "recorder/capture/patience.h"
#include "recorder/capture/programs.h"
#include "src/file.h"

#define MOST_UNREAD_SIDEBAND (16 * MIB)
#define MOST_SIGHTINGS 100000
// A task's FORK may still be in another CPU's ring when it is first sighted.
#define SIGHTING_DELAY_NS (20 * NS_PER_MS)

struct inbox {
    struct buffer sideband;
    VECTOR(struct sighting) sightings;
    uint64_t lost_at; // The end of the last gap in the sideband, or 0.
    bool closed;
};

struct capture {
    struct journal *journal;
    const struct event_table *events;
    struct capture_options options;
    struct budget budget;
    struct programs *programs;
    atomic_uint steps;
    pthread_t kernel_thread, thread;
    bool kernel_started, started;
    bool kernel_is_hidden;

    // The thread's own:
    struct tasks tasks;
    struct cgroup_names cgroups;
    struct jit_files jit;
    bool has_32_bit_vdso;
    struct interner *kubelet_entries;
    struct inbox taken;
    struct pace rescanning, polling_jit, reading_kubelet;

    pthread_mutex_t lock; // For all that follows.
    pthread_cond_t has_mail, has_scanned;
    struct inbox inbox;
    bool scanned;
};

static void take_mapping(void *argument, const struct sideband *record) {
    struct capture *capture = argument;
    capture->steps++;
    if (!record)
        return;
    const struct mapping_record *mapping = &record->mapping;
    if (capture->options.symbols && !capture->has_32_bit_vdso)
        capture->has_32_bit_vdso = capture_32_bit_vdso(capture->journal, record);
    bool names_jit = mapping_is_anonymous(mapping) || mapping_is_jitdump(mapping);
    if (capture->options.symbols && (names_jit || mapping_is_memory_file(mapping)))
        jit_files_add(&capture->jit, record);
    if (!names_jit && mapping->inode)
        programs_add(capture->programs, record, &capture->tasks.parents);
}

struct capture *capture_create(struct journal *journal, const struct target *target,
                               struct capture_options options) {
    struct capture *capture = allocate_zeroed(1, sizeof *capture);
    *capture = (struct capture){
        .journal = journal,
        .options = options,
        .tasks = {journal, target, options.sleepers, take_mapping, capture},
        .cgroups = {journal, &target->hierarchy},
        .jit = {journal, &capture->budget},
        .kubelet_entries = interner_create(0),
    };
    capture->budget.spent = options.symbols ? 0 : SYMBOL_BUDGET;
    capture->programs = programs_create(journal, &capture->budget, options.unwind_tables);
    return capture;
}

static void inbox_deinit(struct inbox *inbox) {
    buffer_deinit(&inbox->sideband);
    vector_deinit(&inbox->sightings);
}

void capture_destroy(struct capture *capture) {
    if (!capture)
        return;
    programs_destroy(capture->programs);
    tasks_deinit(&capture->tasks);
    cgroup_names_deinit(&capture->cgroups);
    jit_files_deinit(&capture->jit);
    interner_destroy(capture->kubelet_entries);
    inbox_deinit(&capture->taken);
    inbox_deinit(&capture->inbox);
    free(capture);
}

static void *read_kernel(void *argument) {
    struct capture *capture = argument;
    AUTO_CLOSE int kallsyms = open(KALLSYMS_PATH, O_RDONLY | O_CLOEXEC);
    capture->kernel_is_hidden =
        !capture_kernel(capture->journal, kallsyms, capture->options.symbols);
    return nullptr;
}

struct error *capture_start_kernel(struct capture *capture) {
    RETURN_IF_ERROR(thread_start("cgrec-kernel", read_kernel, capture, &capture->kernel_thread));
    capture->kernel_started = true;
    return nullptr;
}

static void read_sideband(struct capture *capture) {
    struct cursor records = cursor_over(buffer_span(&capture->taken.sideband));
    struct sideband sideband;
    for (struct record record; record_next(&records, &record);) {
        if (record.type == PERF_RECORD_LOST)
            capture->taken.lost_at = record_time(capture->events, &record);
        if (!sideband_decode(capture->events, &record, &sideband))
            continue;
        if (sideband.type == PERF_RECORD_CGROUP)
            cgroup_names_hear(&capture->cgroups, sideband.cgroup.id, sideband.cgroup.path);
        else if (sideband.type == PERF_RECORD_KSYMBOL || !sideband.pid)
            continue;
        else if (sideband.type == PERF_RECORD_MMAP)
            take_mapping(capture, &sideband);
        else
            tasks_hear(&capture->tasks, &sideband);
    }
    capture->taken.sideband.size = 0;
}

static void read_sightings(struct capture *capture, uint64_t until) {
    size_t kept = 0;
    vector_for_each (sighting, &capture->taken.sightings) {
        if (sighting->time < until)
            tasks_sight(&capture->tasks, sighting);
        else
            capture->taken.sightings.items[kept++] = *sighting;
    }
    capture->taken.sightings.count = kept;
}

static void take_mail(struct capture *capture) {
    struct inbox *inbox = &capture->inbox, *taken = &capture->taken;
    pthread_mutex_lock(&capture->lock);
    if (!inbox->sideband.size && !inbox->closed)
        condition_wait_for(&capture->has_mail, &capture->lock, SHORTEST_PACE_NS / 2);
    struct buffer emptied = taken->sideband;
    taken->sideband = inbox->sideband;
    inbox->sideband = emptied;
    vector_for_each (sighting, &inbox->sightings)
        vector_push(&taken->sightings, *sighting);
    taken->lost_at = max_u64(taken->lost_at, inbox->lost_at);
    taken->closed = inbox->closed;
    inbox->sightings.count = inbox->lost_at = 0;
    pthread_mutex_unlock(&capture->lock);
}

static void do_chores(struct capture *capture, bool for_last_time) {
    if (capture->taken.lost_at && pace_begin(&capture->rescanning, for_last_time)) {
        tasks_rescan(&capture->tasks, capture->taken.lost_at);
        cgroup_names_scan(&capture->cgroups);
        capture->taken.lost_at = 0;
        pace_end(&capture->rescanning);
    }
    if (pace_begin(&capture->polling_jit, for_last_time)) {
        jit_files_poll(&capture->jit);
        pace_end(&capture->polling_jit);
    }
    if (pace_begin(&capture->reading_kubelet, for_last_time)) {
        capture_kubelet_names(capture->journal, capture->kubelet_entries);
        pace_end(&capture->reading_kubelet);
        capture->reading_kubelet.due += NS_PER_SECOND;
    }
}

static void *follow(void *argument) {
    struct capture *capture = argument;
    thread_hurry();
    cgroup_names_scan(&capture->cgroups);
    tasks_scan(&capture->tasks);
    pthread_mutex_lock(&capture->lock);
    capture->scanned = true;
    pthread_cond_signal(&capture->has_scanned);
    pthread_mutex_unlock(&capture->lock);
    if (capture->options.symbols)
        capture_vdso(capture->journal);
    while (!capture->taken.closed) {
        take_mail(capture);
        read_sideband(capture);
        read_sightings(capture, capture->taken.closed ? UINT64_MAX : now_ns() - SIGHTING_DELAY_NS);
        do_chores(capture, capture->taken.closed);
        capture->steps++;
    }
    cgroup_names_scan(&capture->cgroups);
    return nullptr;
}

static bool scans_within(void *argument, uint64_t ns) {
    struct capture *capture = argument;
    pthread_mutex_lock(&capture->lock);
    if (!capture->scanned)
        condition_wait_for(&capture->has_scanned, &capture->lock, ns);
    bool scanned = capture->scanned;
    pthread_mutex_unlock(&capture->lock);
    return scanned;
}

struct error *capture_start(struct capture *capture, const struct event_table *events) {
    capture->events = events;
    RETURN_IF_ERROR(programs_start(capture->programs));
    RETURN_IF_ERROR(thread_start("cgrec-capture", follow, capture, &capture->thread));
    capture->started = true;
    // A scan that hangs is no reason not to record.
    wait_while_it_moves(scans_within, capture, &capture->steps, capture->journal->sink);
    return nullptr;
}

void capture_hear(struct capture *capture, struct span sideband) {
    pthread_mutex_lock(&capture->lock);
    if (capture->inbox.sideband.size < MOST_UNREAD_SIDEBAND)
        buffer_append(&capture->inbox.sideband, sideband.bytes, sideband.size);
    else
        capture->inbox.lost_at = now_ns();
    pthread_mutex_unlock(&capture->lock);
    pthread_cond_signal(&capture->has_mail);
}

void capture_sight(struct capture *capture, const struct sighting *sighting) {
    pthread_mutex_lock(&capture->lock);
    if (capture->inbox.sightings.count < MOST_SIGHTINGS)
        vector_push(&capture->inbox.sightings, *sighting);
    pthread_mutex_unlock(&capture->lock);
}

static bool ends_within(void *argument, uint64_t ns) {
    return thread_join_within(((struct capture *)argument)->thread, ns);
}

bool capture_finish(struct capture *capture, struct notes *notes) {
    pthread_mutex_lock(&capture->lock);
    capture->inbox.closed = true;
    pthread_cond_signal(&capture->has_mail);
    pthread_mutex_unlock(&capture->lock);
    bool ended = !capture->started ||
                 wait_while_it_moves(ends_within, capture, &capture->steps, capture->journal->sink);
    ended &= programs_finish(capture->programs);
    if (ended && capture->options.symbols)
        programs_note_misses(capture->programs, notes);
    if (capture->kernel_started)
        pthread_join(capture->kernel_thread, nullptr);
    if (capture->kernel_is_hidden)
        notes_add(notes, "kernel functions will have no names: /proc/kallsyms hides its addresses; "
                         "record as root, or with CAP_SYSLOG, and kernel.kptr_restrict below 2");
    if (ended && capture->jit.cut_pid)
        notes_add(notes, "the JIT names of process %u exceed the budget, and are cut short",
                  capture->jit.cut_pid);
    if (!ended)
        notes_add(notes, "some symbols are missing: a file system does not answer");
    return ended;
}
