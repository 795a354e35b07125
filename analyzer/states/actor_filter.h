// A task filter for the actors that an observer is told of. Each is judged again only when its name
// or its cgroup has changed.
#pragma once

#include "analyzer/replay/task_filter.h"
#include "analyzer/states/states.h"

struct actor_verdict {
    uint64_t cgroup;
    name_id comm;
    bool judged;
    bool passes;
};

struct actor_filter {
    const struct task_filter *tasks;
    const struct replay *replay;
    bool passes_all;
    VECTOR(struct actor_verdict) verdicts; // By the actor's number.
};

static inline void actor_filter_init(struct actor_filter *filter, const struct task_filter *tasks,
                                     const struct replay *replay) {
    *filter = (struct actor_filter){tasks, replay, !task_filter_needs(tasks)};
}

static inline void actor_filter_deinit(struct actor_filter *filter) {
    vector_deinit(&filter->verdicts);
}

static inline struct stack_context actor_context(const struct actor *actor,
                                                 const struct replay *replay) {
    struct stack_context context = {.trace = replay->name,
                                    .comm = actor->comm,
                                    .pid = actor->pid,
                                    .tid = actor->tid,
                                    .kernel_thread = actor->kernel_thread};
    context_set_cgroup(&context, actor->kind == ACTOR_IDLE
                                     ? IDLE_CGROUP_NAMES
                                     : history_cgroup(&replay->history, actor->cgroup));
    return context;
}

static inline bool actor_passes(struct actor_filter *filter, const struct actor *actor) {
    if (filter->passes_all)
        return true;
    vector_cover(&filter->verdicts, actor->number);
    struct actor_verdict *verdict = &filter->verdicts.items[actor->number];
    if (!verdict->judged || verdict->comm != actor->comm || verdict->cgroup != actor->cgroup) {
        struct stack_context context = actor_context(actor, filter->replay);
        *verdict = (struct actor_verdict){
            actor->cgroup, actor->comm, true,
            task_filter_passes(filter->tasks, filter->replay->catalog, &context)};
    }
    return verdict->passes;
}
