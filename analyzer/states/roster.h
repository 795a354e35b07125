// Everyone whom the state machine has met, found by the ids in a record.
#pragma once

#include "analyzer/states/happenings.h"

struct wakeup {
    uint64_t time; // 0 for none.
    struct actor waker;
    uint32_t stack;
    uint32_t event; // NO_ID once its duplicate has come.
    uint32_t cpu;
};

// What is known by a global id. A task may be woken before anything tells which thread it is.
struct global_task {
    uint32_t id;
    name_id comm;          // As a wakeup last gave it.
    struct member *member; // The last to have the id; may be NULL.
    struct wakeup wakeup;  // The latest since it was last switched in.
};

struct member {
    struct actor actor;
    struct time_span valid; // When its ids mean it, and its name holds.
    struct global_task *global;
    bool followed;     // It has intervals and waits.
    bool has_run;      // Some record has shown it on a CPU.
    bool was_replaced; // `ends` is the birth of another with its id, and no exit.
    uint64_t ends;     // UINT64_MAX if it outlives the trace. It may run a little afterwards.
    const struct thread *heir; // What it becomes at `ends`, by calling exec beside the leader.
    const struct fact *found;

    enum thread_state state; // Off the CPU: the state in which its wait began.
    uint64_t since;
    struct lane *lane; // That it holds, or last held.
    // Of the switch-out that began its wait:
    bool switched_out;
    bool marked_throttled;
    uint32_t prev_state;
    uint32_t stack;

    uint64_t quota_cgroup; // The cgroup that `quota` was looked up for.
    struct quota *quota;
};

struct roster {
    const struct replay *replay;
    const struct observer *observer;
    uint64_t start;
    bool nested;                 // In a PID namespace, so a tid is no global id.
    bool guesses_kernel_threads; // By their lack of mappings, where no fact says so.
    struct thread_notes *notes;  // By the number of a thread.
    VECTOR(struct member *) members;
    struct map by_tid; // These two hold addresses.
    struct map by_global_id;
    struct arena storage;
    struct member *idle;
    struct member *outsider; // Stands for all that have no global id.
    struct member *unknown;
    struct member *interrupt;
};

void roster_init(struct roster *roster, const struct replay *replay,
                 const struct observer *observer, uint64_t start, bool nested);
void roster_deinit(struct roster *roster);

struct global_task *roster_add_global(struct roster *roster, uint32_t id);
static inline struct global_task *roster_global(struct roster *roster, uint32_t id) {
    struct global_task *found = map_get_pointer(&roster->by_global_id, id);
    return found ? found : roster_add_global(roster, id);
}

// Ties a member to the global id that a record gave it, unless that is NO_ID.
static inline void roster_bind(struct roster *roster, struct member *member, uint32_t id) {
    if (id != NO_ID && (!member->global || member->global->id != id))
        (member->global = roster_global(roster, id))->member = member;
}

struct member *roster_look_up(struct roster *roster, uint32_t pid, uint32_t tid, uint64_t time);
// For a tid other than 0 and NO_ID. `pid` may be NO_ID.
static inline struct member *roster_thread(struct roster *roster, uint32_t pid, uint32_t tid,
                                           uint64_t time) {
    struct member *member = map_get_pointer(&roster->by_tid, tid);
    if (member && time_span_holds(member->valid, time) &&
        (member->actor.pid == pid || pid == NO_ID))
        return member;
    return roster_look_up(roster, pid, tid, time);
}

// For tid 0: the idle task, or one outside the PID namespace.
struct member *roster_id_zero(struct roster *roster, const struct task_ids *ids, uint64_t time);
struct member *roster_member_of(struct roster *roster, const struct thread *thread);
// Gives the leader's id to the heir of a thread that calls exec, ahead of the record that says so.
struct member *roster_succeed(struct roster *roster, const struct member *member, uint64_t time);
// Brings a thread's name up to date.
void roster_rename(struct roster *roster, struct member *member, uint64_t time);

static inline void roster_prefetch_ids(const struct roster *roster,
                                       const struct happening *happening) {
    map_prefetch(&roster->by_tid, happening->other.tid);
    map_prefetch(&roster->by_global_id, happening->other.global);
}

// Those who come or are woken. The others have run just now.
static inline void roster_prefetch_tasks(const struct roster *roster,
                                         const struct happening *happening) {
    if (happening->flags & HAS_IN)
        prefetch_bytes(map_get_pointer(&roster->by_tid, happening->other.tid),
                       sizeof(struct member));
    prefetch_bytes(map_get_pointer(&roster->by_global_id, happening->other.global),
                   sizeof(struct global_task));
}
