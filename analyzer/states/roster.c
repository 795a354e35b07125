#include "analyzer/states/roster.h"

struct thread_notes {
    struct member *member;
    const struct fact *found;
    const struct thread *heir;
    uint64_t replaced; // When another was born with its id, though no exit was recorded; else 0.
    uint32_t older_sibling; // The number, plus one, of one in its process that has no exit either.
};

static struct member *add_member(struct roster *roster, enum actor_kind kind, name_id comm) {
    struct member *member = arena_allocate(&roster->storage, sizeof *member);
    member->actor = (struct actor){(uint32_t)roster->members.count, kind, .comm = comm};
    member->valid = ALL_TIME;
    member->ends = UINT64_MAX;
    member->state = STATE_UNKNOWN;
    member->prev_state = NO_PREV_STATE;
    vector_push(&roster->members, member);
    return member;
}

static void note_thread_facts(struct roster *roster) {
    vector_for_each (fact, &roster->replay->trace->facts) {
        if (fact->kind != FACT_THREAD)
            continue;
        struct task task = history_find_task(&roster->replay->history, (uint32_t)fact->thread.pid,
                                             (uint32_t)fact->thread.tid, fact->time);
        struct thread_notes *notes = task.thread ? &roster->notes[task.thread->number] : nullptr;
        if (notes && (!notes->found || !(notes->found->thread.flags & THREAD_TARGET)))
            notes->found = fact;
    }
}

// When a thread other than the leader calls exec, all others exit. It has no exit record itself,
// and goes on as a new leader that no fork made.
static void note_heirs(struct roster *roster) {
    CLEANUP(map_deinit) struct map youngest = {};
    vector_for_each (item, &roster->replay->history.threads) {
        const struct thread *thread = *item;
        uint64_t process = (uintptr_t)thread->process;
        uint32_t sibling = (uint32_t)map_get(&youngest, process);
        if (thread->tid != thread->pid && thread->exited == UINT64_MAX) {
            roster->notes[thread->number].older_sibling = sibling;
            map_set(&youngest, process, thread->number + 1);
        } else if (thread->tid == thread->pid && thread->born > thread->process->born) {
            for (; sibling && !roster->notes[sibling - 1].heir;
                 sibling = roster->notes[sibling - 1].older_sibling)
                roster->notes[sibling - 1].heir = thread;
        }
    }
}

// Either its exit was lost, or it was born while /proc was read and is listed twice.
static void note_replacements(struct roster *roster) {
    CLEANUP(map_deinit) struct map without_exit = {}; // By tid: the number, plus one.
    vector_for_each (item, &roster->replay->history.threads) {
        const struct thread *thread = *item;
        uint64_t earlier = map_get(&without_exit, thread->tid);
        if (earlier)
            roster->notes[earlier - 1].replaced = thread->born;
        map_set(&without_exit, thread->tid, thread->exited == UINT64_MAX ? thread->number + 1 : 0);
    }
}

void roster_init(struct roster *roster, const struct replay *replay,
                 const struct observer *observer, uint64_t start, bool nested) {
    *roster =
        (struct roster){.replay = replay, .observer = observer, .start = start, .nested = nested};
    roster->notes = allocate_zeroed(replay->history.threads.count, sizeof *roster->notes);
    roster->idle = add_member(roster, ACTOR_IDLE, NAME_SWAPPER);
    roster->idle->actor.cgroup = ROOT_CGROUP_ID;
    roster->outsider = add_member(roster, ACTOR_OUTSIDER, NAME_OUTSIDE);
    roster->unknown = add_member(roster, ACTOR_UNKNOWN, NAME_UNKNOWN);
    roster->interrupt =
        add_member(roster, ACTOR_INTERRUPT, catalog_add_name(replay->catalog, "[interrupt]"));
    roster->unknown->actor.pid = roster->unknown->actor.tid = NO_ID;
    roster->interrupt->actor.pid = roster->interrupt->actor.tid = NO_ID;
    roster->guesses_kernel_threads = !trace_fact(replay->trace, FACT_START);
    note_thread_facts(roster);
    note_heirs(roster);
    note_replacements(roster);
}

void roster_deinit(struct roster *roster) {
    free(roster->notes);
    vector_deinit(&roster->members);
    map_deinit(&roster->by_tid);
    map_deinit(&roster->by_global_id);
    arena_deinit(&roster->storage);
}

struct global_task *roster_add_global(struct roster *roster, uint32_t id) {
    struct global_task *global = arena_allocate(&roster->storage, sizeof *global);
    global->id = id;
    map_set(&roster->by_global_id, id, (uintptr_t)global);
    return global;
}

static struct member *add_thread(struct roster *roster, const struct task *task) {
    struct member *member = add_member(roster, ACTOR_THREAD, task->comm);
    member->actor.pid = task->pid;
    member->actor.tid = task->tid;
    member->valid = task->valid;
    member->followed = true;
    if (!roster->nested)
        roster_bind(roster, member, task->tid);
    return member;
}

static enum thread_state state_of_letter(uint64_t letter) {
    if (letter == 'R')
        return STATE_RUNNABLE;
    if (letter == 'D')
        return STATE_UNINTERRUPTIBLE;
    return letter ? STATE_BLOCKED : STATE_UNKNOWN;
}

static void start_as_found(const struct roster *roster, struct member *member,
                           const struct fact *found) {
    member->found = found;
    member->actor.cgroup = found->thread.cgroup;
    member->actor.kernel_thread = found->thread.flags & THREAD_KERNEL;
    if (member->actor.thread->born >= roster->start)
        return;
    member->state = state_of_letter(found->thread.state);
    // It came into the recording later, or is only now known to be there.
    if (found->time > roster->start)
        member->since = found->time;
    if (found->thread.state == 'Z' || found->thread.state == 'X')
        member->ends = member->since;
}

static void start_as_child(const struct roster *roster, struct member *member,
                           const struct thread *parent, bool has_mappings) {
    const struct thread_notes *notes = &roster->notes[parent->number];
    if (notes->member) {
        member->actor.cgroup = notes->member->actor.cgroup;
        member->actor.kernel_thread |= notes->member->actor.kernel_thread && !has_mappings;
    } else if (notes->found) {
        member->actor.cgroup = notes->found->thread.cgroup;
    }
}

struct member *roster_member_of(struct roster *roster, const struct thread *thread) {
    struct thread_notes *notes = &roster->notes[thread->number];
    if (notes->member)
        return notes->member;
    struct task task =
        history_find_task(&roster->replay->history, thread->pid, thread->tid, thread->born);
    struct member *member = notes->member = add_thread(roster, &task);
    member->actor.thread = thread;
    member->since = thread->born;
    member->heir = notes->heir;
    member->ends = notes->heir ? notes->heir->born : thread->exited;
    member->was_replaced = notes->replaced && !notes->heir;
    if (member->was_replaced)
        member->ends = notes->replaced;
    if (thread->born)
        member->state = STATE_RUNNABLE;
    bool has_mappings = timeline_latest(&thread->process->layouts);
    member->actor.kernel_thread = roster->guesses_kernel_threads && !has_mappings;
    if (thread->parent)
        start_as_child(roster, member, thread->parent, has_mappings);
    if (notes->found)
        start_as_found(roster, member, notes->found);
    return member;
}

struct member *roster_look_up(struct roster *roster, uint32_t pid, uint32_t tid, uint64_t time) {
    struct task task = history_find_task(&roster->replay->history, pid, tid, time);
    struct member *member = map_get_pointer(&roster->by_tid, tid);
    if (task.thread)
        member = roster_member_of(roster, task.thread);
    else if (!member || member->actor.thread)
        member = add_thread(roster, &task);
    else if (pid != NO_ID)
        member->actor.pid = pid;
    member->actor.comm = task.comm;
    member->valid = task.valid;
    map_set(&roster->by_tid, tid, (uintptr_t)member);
    return member;
}

struct member *roster_id_zero(struct roster *roster, const struct task_ids *ids, uint64_t time) {
    if (ids->global == 0 || ids->global == NO_ID)
        return roster->idle;
    struct global_task *global = roster_global(roster, ids->global);
    struct member *member = global->member;
    if (!member || member->actor.kind != ACTOR_OUTSIDER || member->ends < time) {
        member = add_member(roster, ACTOR_OUTSIDER, NAME_OUTSIDE);
        member->followed = roster->observer->follows_outsiders;
        roster_bind(roster, member, ids->global);
    }
    if (ids->comm)
        member->actor.comm = ids->comm;
    return member;
}

struct member *roster_succeed(struct roster *roster, const struct member *member, uint64_t time) {
    struct member *heir = roster_member_of(roster, member->heir);
    heir->actor.cgroup = member->actor.cgroup;
    heir->valid.from = min_u64(heir->valid.from, time);
    map_set(&roster->by_tid, heir->actor.tid, (uintptr_t)heir);
    return heir;
}

void roster_rename(struct roster *roster, struct member *member, uint64_t time) {
    const struct actor *actor = &member->actor;
    struct task task = history_find_task(&roster->replay->history, actor->pid, actor->tid, time);
    if (task.thread == actor->thread) {
        member->actor.comm = task.comm;
        member->valid = task.valid;
    }
}
