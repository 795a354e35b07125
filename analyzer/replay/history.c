#include "analyzer/replay/history.h"

#include <inttypes.h>

// NOLINTBEGIN(performance-no-int-to-ptr): timelines hold pointers as numbers.
static void *as_pointer(uint64_t value) {
    return (void *)(uintptr_t)value;
}
// NOLINTEND(performance-no-int-to-ptr)

static void id_owners_deinit(struct id_owners *owners) {
    vector_for_each (line, &owners->timelines)
        vector_deinit(line);
    vector_deinit(&owners->timelines);
    map_deinit(&owners->index_by_id);
}

static void set_owner(struct id_owners *owners, uint32_t id, uint64_t since, void *owner) {
    if (!map_get(&owners->index_by_id, id)) {
        vector_push(&owners->timelines, (timeline){});
        map_set(&owners->index_by_id, id, owners->timelines.count);
    }
    timeline_set(&owners->timelines.items[map_get(&owners->index_by_id, id) - 1], since,
                 (uintptr_t)owner);
}

static void *owner_at(const struct id_owners *owners, uint32_t id, uint64_t time,
                      struct time_span *valid) {
    uint64_t found = map_get(&owners->index_by_id, id);
    return found ? as_pointer(timeline_at(&owners->timelines.items[found - 1], time, valid))
                 : nullptr;
}

static void *latest_owner(const struct id_owners *owners, uint32_t id) {
    return owner_at(owners, id, UINT64_MAX, &ALL_TIME);
}

static struct process *add_process(struct history *history, uint32_t pid, uint64_t born) {
    struct process *process = arena_allocate(&history->storage, sizeof *process);
    *process = (struct process){.pid = pid, .born = born, .editor.owner = ++history->last_owner};
    timeline_set(&process->layouts, born, 0);
    vector_push(&history->processes, process);
    set_owner(&history->processes_by_pid, pid, born, process);
    return process;
}

static struct process *current_process(struct history *history, uint32_t pid) {
    struct process *process = latest_owner(&history->processes_by_pid, pid);
    return process ? process : add_process(history, pid, 0);
}

static struct thread *add_thread(struct history *history, struct process *process, uint32_t tid,
                                 uint64_t born) {
    struct thread *thread = arena_allocate(&history->storage, sizeof *thread);
    *thread = (struct thread){.pid = process->pid,
                              .tid = tid,
                              .number = (uint32_t)history->threads.count,
                              .born = born,
                              .exited = UINT64_MAX,
                              .process = process};
    vector_push(&history->threads, thread);
    set_owner(&history->threads_by_tid, tid, born, thread);
    return thread;
}

static struct thread *current_thread(struct history *history, const struct sideband *record) {
    struct thread *thread = latest_owner(&history->threads_by_tid, record->tid);
    if (thread && thread->pid == record->pid)
        return thread;
    return add_thread(history, current_process(history, record->pid), record->tid,
                      thread ? record->time : 0);
}

static void start_layout(struct history *history, struct process *process, uint64_t time) {
    layout_freeze(&process->editor, ++history->last_owner);
    timeline_set(&process->layouts, time, (uintptr_t)process->editor.current);
}

static void replay_fork(struct history *history, const struct sideband *record) {
    if (record->task.existed_before) {
        current_thread(history, record);
        return;
    }
    const struct thread *parent = latest_owner(&history->threads_by_tid, record->task.parent_tid);
    struct process *source = latest_owner(&history->processes_by_pid, record->task.parent_pid);
    bool new_process = record->pid == record->tid && record->pid != record->task.parent_pid;
    struct process *process = new_process ? add_process(history, record->pid, record->time)
                                          : current_process(history, record->pid);
    if (new_process && source) {
        layout_freeze(&source->editor, ++history->last_owner);
        process->editor.current = source->editor.current;
        process->jit = source->jit;
        process->is_user = source->is_user;
        start_layout(history, process, record->time);
    }
    struct thread *thread = add_thread(history, process, record->tid, record->time);
    thread->parent = parent;
    if (parent && parent->names.count)
        timeline_set(&thread->names, record->time, timeline_latest(&parent->names));
}

static void replay_comm(struct history *history, const struct sideband *record) {
    struct thread *thread = current_thread(history, record);
    if (record->comm.by_exec) {
        // Another thread that calls exec takes over the id of the leader, which has then exited.
        if (thread->exited <= record->time)
            thread = add_thread(history, thread->process, record->tid, record->time);
        thread->process->editor.current = nullptr;
        start_layout(history, thread->process, record->time);
    }
    timeline_set(&thread->names, record->time,
                 catalog_add_name(history->catalog, record->comm.name));
}

static void replay_mapping(struct history *history, struct binaries *binaries,
                           const struct sideband *record) {
    const struct mapping_record *mapping = &record->mapping;
    struct code_range range = {mapping->start, mapping->start + mapping->size};
    if (!mapping->executable || range.end <= range.start)
        return;
    struct process *process = current_process(history, record->pid);
    process->is_user = true;
    range.placement = binaries_add_mapping(binaries, record, process->born);
    if (!range.placement.binary)
        return;
    if (binary_is_jit(range.placement.binary))
        process->jit = range.placement.binary;
    if (layout_conflicts(process->editor.current, &range))
        start_layout(history, process, record->time);
    layout_add(&process->editor, &range, &history->storage);
    vector_last(&process->layouts)->value = (uintptr_t)process->editor.current;
}

static void replay_record(struct history *history, struct binaries *binaries,
                          const struct sideband *record) {
    if (record->type == PERF_RECORD_KSYMBOL ||
        (record->type == PERF_RECORD_MMAP && record->mapping.in_kernel)) {
        binaries_add_kernel_code(binaries, record);
        return;
    }
    // Id 0 is the idle task, and also every task outside the recorder's PID namespace.
    if (record->pid == 0 || record->pid == NO_ID)
        return;
    if (record->type == PERF_RECORD_MMAP)
        replay_mapping(history, binaries, record);
    else if (record->type == PERF_RECORD_COMM)
        replay_comm(history, record);
    else if (record->type == PERF_RECORD_FORK)
        replay_fork(history, record);
    else
        current_thread(history, record)->exited = record->time;
}

// An id is never used again, so these need no order but the file's, where the last one holds.
static void add_cgroup(struct history *history, const struct container_directory *directory,
                       const struct record *record) {
    struct sideband sideband;
    if (!sideband_decode(&directory->trace->events, record, &sideband)) {
        trace_note_broken_record(directory->trace);
        return;
    }
    struct cgroup_names names = name_cgroup(directory, sideband.cgroup.path);
    map_set(&history->cgroup_paths, sideband.cgroup.id, names.path);
    map_set(&history->cgroup_owners, sideband.cgroup.id, pair_key(names.container, names.pod));
}

// The recorder knows its user processes even where it may not read their mappings.
static void mark_user_processes(struct history *history, const struct trace *trace) {
    vector_for_each (fact, &trace->facts) {
        if (fact->kind != FACT_THREAD || fact->thread.flags & THREAD_KERNEL)
            continue;
        struct process *process =
            owner_at(&history->processes_by_pid, (uint32_t)fact->thread.pid, fact->time, &ALL_TIME);
        if (process)
            process->is_user = true;
    }
}

static void list_last_tasks(struct history *history) {
    if (history->threads.count <= TASK_CACHE_SIZE)
        return;
    size_t size = TASK_CACHE_SIZE;
    while (size < history->threads.count)
        size *= 2;
    struct task *tasks = allocate_zeroed(size, sizeof *tasks);
    // JIT code is not read until a sample needs it.
    vector_for_each (thread, &history->threads)
        if (!(*thread)->process->jit)
            tasks[(*thread)->tid % size] =
                history_find_task(history, (*thread)->pid, (*thread)->tid, UINT64_MAX - 1);
    history->last_tasks.items = tasks;
    history->last_tasks.count = size;
}

void history_init(struct history *history, const struct trace *trace, struct binaries *binaries,
                  const struct catalog *catalog, struct progress *progress) {
    *history = (struct history){.catalog = catalog, .binaries = binaries, .by_place = true};
    vector_for_each (event, &trace->events.list)
        history->by_place &=
            !event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TIME);
    struct cursor records = cursor_over(buffer_span(&trace->sideband));
    AUTO_VECTOR VECTOR(struct keyed) order = {};
    CLEANUP(container_directory_deinit) struct container_directory directory;
    container_directory_init(&directory, trace, catalog);
    struct record record;
    for (size_t offset = 0; record_next(&records, &record);
         offset = trace->sideband.size - records.left) {
        history->lost_records += record_lost_count(&record);
        if (record.type == PERF_RECORD_CGROUP)
            add_cgroup(history, &directory, &record);
        else if (record_is_sideband(record.type))
            vector_push(&order, (struct keyed){record_time(&trace->events, &record), offset});
    }
    if (records.overrun)
        trace_note_broken_record(trace);
    sort_keyed(order.items, order.count);

    progress_begin(progress, "Replaying tasks", order.count);
    vector_for_each (place, &order) {
        records = cursor_over(buffer_span(&trace->sideband));
        cursor_take(&records, place->value);
        struct sideband sideband;
        if (record_next(&records, &record) && sideband_decode(&trace->events, &record, &sideband)) {
            sideband.time = history->by_place ? place->value / 8 + 1 : sideband.time;
            replay_record(history, binaries, &sideband);
        } else {
            trace_note_broken_record(trace);
        }
        progress_advance(progress, 1);
    }
    mark_user_processes(history, trace);
    list_last_tasks(history);
}

void history_deinit(struct history *history) {
    vector_for_each (thread, &history->threads)
        vector_deinit(&(*thread)->names);
    vector_for_each (process, &history->processes)
        vector_deinit(&(*process)->layouts);
    vector_deinit(&history->threads);
    vector_deinit(&history->processes);
    vector_deinit(&history->last_tasks);
    id_owners_deinit(&history->threads_by_tid);
    id_owners_deinit(&history->processes_by_pid);
    map_deinit(&history->cgroup_paths);
    map_deinit(&history->cgroup_owners);
    arena_deinit(&history->storage);
}

struct task history_find_task(const struct history *history, uint32_t pid, uint32_t tid,
                              uint64_t time) {
    if (history->last_tasks.count) {
        const struct task *last = &history->last_tasks.items[tid & (history->last_tasks.count - 1)];
        if (last->tid == tid && last->pid == pid && time_span_holds(last->valid, time))
            return *last;
    }
    struct task task = {.valid = ALL_TIME, .pid = pid, .tid = tid};
    task.thread = owner_at(&history->threads_by_tid, tid, time, &task.valid);
    if (task.thread && pid != NO_ID && task.thread->pid != pid)
        task.thread = nullptr;
    if (task.thread)
        task.comm = (name_id)timeline_at(&task.thread->names, time, &task.valid);
    if (!task.comm)
        task.comm = tid ? catalog_format_name(history->catalog, ":%d", (int)tid) : NAME_SWAPPER;

    const struct process *process =
        task.thread ? task.thread->process
                    : owner_at(&history->processes_by_pid, pid, time, &task.valid);
    if (process)
        task.layout = as_pointer(timeline_at(&process->layouts, time, &task.valid));
    struct time_span stable = binaries_kernel_stable_span(history->binaries, time);
    if (process && process->jit)
        stable = time_span_overlap(stable, binary_stable_span(process->jit, time));
    task.valid = time_span_overlap(task.valid, stable);
    task.jit_time = stable.from;
    return task;
}

struct cgroup_names history_cgroup(const struct history *history, uint64_t id) {
    name_id path = (name_id)map_get(&history->cgroup_paths, id);
    uint64_t owners = map_get(&history->cgroup_owners, id);
    if (path)
        return (struct cgroup_names){path, (name_id)(owners >> 32), (name_id)owners};
    path = id ? catalog_format_name(history->catalog, "[cgroup %" PRIu64 "]", id) : NAME_UNKNOWN;
    return (struct cgroup_names){path, NAME_UNKNOWN, NAME_UNKNOWN};
}
