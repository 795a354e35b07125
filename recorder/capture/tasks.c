#include "recorder/capture/tasks.h"

#include "recorder/capture/proc.h"
#include "src/clock.h"

enum acquaintance {
    STRANGER,
    NAMED, // Outside the target.
    ANNOUNCED,
    EXITED,
    ACQUAINTANCE_BITS = 2
};

void tasks_deinit(struct tasks *tasks) {
    map_deinit(&tasks->threads);
    map_deinit(&tasks->parents);
    map_deinit(&tasks->mapped);
}

static void set_acquaintance(struct tasks *tasks, uint32_t pid, uint32_t tid,
                             enum acquaintance acquaintance) {
    map_set(&tasks->threads, tid, (uint64_t)pid << ACQUAINTANCE_BITS | acquaintance);
}

static enum acquaintance acquaintance_with(const struct tasks *tasks, uint32_t pid, uint32_t tid) {
    uint64_t known = map_get(&tasks->threads, tid);
    return known >> ACQUAINTANCE_BITS == pid ? known % (1 << ACQUAINTANCE_BITS) : STRANGER;
}

// Through any of its threads, since a leader that has exited has no mappings.
static void tell_mappings(struct tasks *tasks, const struct sighting *task) {
    if (map_get(&tasks->mapped, task->pid) == tasks->round)
        return;
    CLEANUP(buffer_deinit) struct buffer contents = {};
    char *text = read_text(&contents, "/proc/%u/maps", task->tid);
    struct sideband record = {PERF_RECORD_MMAP, task->time, task->pid, task->tid};
    while (proc_next_executable_mapping(&text, &record.mapping)) {
        map_set(&tasks->mapped, task->pid, tasks->round);
        journal_sideband(tasks->journal, &record);
        tasks->told(tasks->argument, &record);
    }
}

// Lines of a stack file are like "[<0>] do_nanosleep+0x5b/0x170". Only root may read it.
static void read_kernel_stack(uint32_t tid, struct buffer *functions) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    char *text = read_text(&contents, "/proc/%u/stack", tid);
    for (char *line; (line = strsep(&text, "\n"));) {
        strsep(&line, " ");
        if (line)
            buffer_format(functions, "%.*s\n", (int)strcspn(line, "+ "), line);
    }
    if (!functions->size && (text = read_text(&contents, "/proc/%u/wchan", tid)) && *text != '0')
        buffer_format(functions, "%s\n", text);
}

static uint64_t read_user_address(uint32_t tid) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    const char *text = read_text(&contents, "/proc/%u/syscall", tid);
    const char *last = text ? strrchr(text, ' ') : nullptr;
    return last ? strtoull(last, nullptr, 16) : 0;
}

static void tell_thread(struct tasks *tasks, const struct sighting *task, struct task_stat *stat,
                        uint64_t cgroup) {
    struct fact fact = {FACT_THREAD, task->time ? task->time : now_ns(),
                        .thread = {task->pid, task->tid,
                                   (stat->is_kernel_thread ? THREAD_KERNEL : 0) |
                                       (task->in_target ? THREAD_TARGET : 0),
                                   cgroup, (uint64_t)stat->state}};
    CLEANUP(buffer_deinit) struct buffer functions = {};
    // A command only waits for our word, and one that is sighted has just run.
    if (task->time || tasks->target->kind == TARGET_COMMAND) {
        fact.thread.state = 'R';
    } else if (tasks->finds_sleepers && stat->state != 'R') {
        read_kernel_stack(task->tid, &functions);
        fact.thread.kernel_stack = buffer_string(&functions);
        fact.thread.user_ip = read_user_address(task->tid);
    }
    journal_fact(tasks->journal, &fact);
}

static void announce(struct tasks *tasks, const struct sighting *task, uint64_t cgroup) {
    enum acquaintance before = acquaintance_with(tasks, task->pid, task->tid);
    set_acquaintance(tasks, task->pid, task->tid, task->in_target ? ANNOUNCED : NAMED);
    tasks->told(tasks->argument, nullptr);
    struct task_stat stat;
    if (!proc_read_stat(task->tid, &stat) || stat.state == 'Z' || stat.state == 'X')
        return;
    struct sideband record = {PERF_RECORD_FORK, task->time, task->pid, task->tid,
                              .task = {stat.parent, stat.parent, .existed_before = true}};
    if (before == STRANGER)
        journal_sideband(tasks->journal, &record);
    if (before != ANNOUNCED)
        tell_thread(tasks, task, &stat, cgroup);
    record.type = PERF_RECORD_COMM;
    record.comm.name = stat.comm;
    record.comm.by_exec = false;
    journal_sideband(tasks->journal, &record);
    if (task->in_target && !stat.is_kernel_thread &&
        (task->time || tasks->target->kind != TARGET_COMMAND))
        tell_mappings(tasks, task);
}

static void announce_target(struct tasks *tasks, uint64_t time, const struct map *cgroups) {
    AUTO_VECTOR u32_vector tids = {};
    target_list_threads(tasks->target, &tids);
    vector_for_each (tid, &tids) {
        CLEANUP(task_status_deinit) struct task_status status;
        if (proc_read_status(*tid, &status) &&
            acquaintance_with(tasks, status.pid, *tid) < ANNOUNCED)
            announce(tasks, &(struct sighting){time, status.pid, *tid, true},
                     map_get(cgroups, *tid));
    }
}

struct membership {
    const struct hierarchy *hierarchy;
    struct map cgroups; // By tid.
};

// Unlike /proc/PID/cgroup, the lists of members mean the same in any cgroup namespace.
static void add_members(void *argument, const char *path, uint64_t id) {
    struct membership *membership = argument;
    AUTO_VECTOR u32_vector tids = {};
    hierarchy_list_threads(membership->hierarchy, path, &tids);
    vector_for_each (tid, &tids)
        map_set(&membership->cgroups, *tid, id);
}

void tasks_scan(struct tasks *tasks) {
    struct membership membership = {&tasks->target->hierarchy};
    hierarchy_walk(membership.hierarchy, "/", add_members, &membership);
    tasks->round++;
    announce_target(tasks, 0, &membership.cgroups);
    map_deinit(&membership.cgroups);
}

void tasks_rescan(struct tasks *tasks, uint64_t time) {
    tasks->round++;
    AUTO_VECTOR VECTOR(struct sighting) known = {};
    map_for_each (slot, &tasks->threads)
        if (slot->value % (1 << ACQUAINTANCE_BITS) == ANNOUNCED)
            vector_push(&known,
                        (struct sighting){time, (uint32_t)(slot->value >> ACQUAINTANCE_BITS),
                                          (uint32_t)slot->key, true});
    vector_for_each (task, &known)
        announce(tasks, task, 0);
    announce_target(tasks, time, &(struct map){});
}

void tasks_hear(struct tasks *tasks, const struct sideband *record) {
    if (record->type == PERF_RECORD_EXIT) {
        set_acquaintance(tasks, record->pid, record->tid, EXITED);
        return;
    }
    bool is_fork = record->type == PERF_RECORD_FORK;
    if (is_fork || record->comm.by_exec)
        set_acquaintance(tasks, record->pid, record->tid, ANNOUNCED);
    if (is_fork && record->pid != record->task.parent_pid && record->task.parent_pid)
        map_set(&tasks->parents, record->pid, record->task.parent_pid);
}

void tasks_sight(struct tasks *tasks, const struct sighting *sighting) {
    if (acquaintance_with(tasks, sighting->pid, sighting->tid) <
        (sighting->in_target ? ANNOUNCED : NAMED))
        announce(tasks, sighting, 0);
}
