// What the state machine's actors are called, and whether the task filter lets them pass. It
// remembers each answer until the actor's name or cgroup changes.
#pragma once

#include "analyzer/replay/task_filter.h"
#include "analyzer/states/states.h"

struct character {
    struct stack_context context; // Its ids, name, kind and cgroup.
    uint64_t cgroup;
    name_id as_waker;
    uint32_t number; // The user's own; 0 again after a change.
    bool known;
    bool passes;
};

struct cast {
    const struct replay *replay;
    const struct task_filter *filter;
    VECTOR(struct character) characters; // By actor.
    name_id interrupt;
    name_id preempted;
    name_id not_woken;
};

void cast_init(struct cast *cast, const struct replay *replay, const struct task_filter *filter);
void cast_deinit(struct cast *cast);

// The result is valid until the cast's next use.
struct character *cast_enrol(struct cast *cast, const struct actor *actor);

static inline struct character *cast_find(struct cast *cast, const struct actor *actor) {
    if (actor->number >= cast->characters.count)
        return cast_enrol(cast, actor);
    struct character *character = &cast->characters.items[actor->number];
    bool current = character->known && character->context.comm == actor->comm &&
                   character->cgroup == actor->cgroup;
    return current ? character : cast_enrol(cast, actor);
}

// "postgres (4711)" or "[interrupt]", or else why the wait has no waker.
name_id cast_name_waker(struct cast *cast, const struct wait *wait);
