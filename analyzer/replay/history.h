// What the sideband tells, for any moment of the trace: which thread had an id, its name, and what
// its process had mapped. It is built once, in time order, and then any thread may read it.
#pragma once

#include "analyzer/replay/containers.h"
#include "analyzer/replay/layout.h"
#include "analyzer/replay/timeline.h"

struct process {
    uint32_t pid;
    uint64_t born;
    // A new layout starts only when an address changes its meaning. A mapping of addresses that
    // were free joins the current one, so that a stack stays the same stack for as long as it can.
    timeline layouts;
    struct layout_editor editor;
    struct binary *jit; // Its JIT code, if it has any.
    bool is_user;       // It has an address space, as a kernel thread does not.
};

// One use of a tid.
struct thread {
    uint32_t pid;
    uint32_t tid;
    uint32_t number; // Its place in `history->threads`.
    uint64_t born;   // 0 if it was there before the trace.
    uint64_t exited; // UINT64_MAX if no record says so. It may still run a little afterwards.
    timeline names;
    const struct thread *parent; // NULL if unknown.
    struct process *process;
};

// Who had each id, when.
struct id_owners {
    struct map index_by_id; // The index, plus one.
    VECTOR(timeline) timelines;
};

struct history {
    const struct catalog *catalog;
    const struct binaries *binaries;
    VECTOR(struct thread *) threads;
    VECTOR(struct process *) processes;
    struct id_owners threads_by_tid;
    struct id_owners processes_by_pid;
    struct map cgroup_paths;  // From a cgroup's id to the name of its path.
    struct map cgroup_owners; // From the same to the names of its container and its pod.
    uint64_t lost_records;    // In sideband rings.
    // The sideband has no times, as under `perf record --per-thread`. Places in it stand for them.
    bool by_place;
    // On a large host, one cache miss here spares the eight of a lookup. Each thread's task as it
    // ends up, by the low bits of its tid.
    VECTOR(struct task) last_tasks;
    uint64_t last_owner;
    struct arena storage;
};

// Announces each mapping to `binaries` on the way.
void history_init(struct history *history, const struct trace *trace, struct binaries *binaries,
                  const struct catalog *catalog, struct progress *progress);
void history_deinit(struct history *history);

// A task as it was over some stretch of time.
struct task {
    struct time_span valid;
    uint32_t pid;
    uint32_t tid;
    name_id comm;
    const struct thread *thread; // NULL if no sideband mentions it.
    const struct layout *layout;
    uint64_t jit_time; // A time at which its JIT code was as it is throughout `valid`.
};

static inline bool thread_is_kernels(const struct thread *thread) {
    return thread && !thread->process->is_user;
}

// `pid` may be NO_ID where only the tid is known.
struct task history_find_task(const struct history *history, uint32_t pid, uint32_t tid,
                              uint64_t time);
// The path is "[unknown]" for id 0, and shows the number for an id that no record names.
struct cgroup_names history_cgroup(const struct history *history, uint64_t id);

static inline name_id history_cgroup_path(const struct history *history, uint64_t id) {
    return history_cgroup(history, id).path;
}

// One thread's memory of the tasks it looked up last. All zeroes is empty.
#define TASK_CACHE_SIZE 1024
struct task_cache {
    struct task tasks[TASK_CACHE_SIZE];
};

// The result is valid until the next call.
static inline const struct task *task_cache_find(struct task_cache *cache,
                                                 const struct history *history,
                                                 const struct record_origin *origin) {
    struct task *task = &cache->tasks[origin->tid % TASK_CACHE_SIZE];
    uint64_t time = history->by_place ? origin->sideband_before : origin->time;
    if (task->tid != origin->tid || task->pid != origin->pid || !time_span_holds(task->valid, time))
        *task = history_find_task(history, origin->pid, origin->tid, time);
    return task;
}
