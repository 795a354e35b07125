#include "analyzer/waits/cast.h"

#include <inttypes.h>

#include "analyzer/states/actor_filter.h"

void cast_init(struct cast *cast, const struct replay *replay, const struct task_filter *filter) {
    *cast = (struct cast){.replay = replay,
                          .filter = filter,
                          .interrupt = catalog_add_name(replay->catalog, "[interrupt]"),
                          .preempted = catalog_add_name(replay->catalog, "[preempted]"),
                          .not_woken = catalog_add_name(replay->catalog, "[not woken]")};
}

void cast_deinit(struct cast *cast) {
    vector_deinit(&cast->characters);
}

struct character *cast_enrol(struct cast *cast, const struct actor *actor) {
    vector_cover(&cast->characters, actor->number);
    struct character *character = &cast->characters.items[actor->number];
    *character =
        (struct character){actor_context(actor, cast->replay), actor->cgroup, .known = true};
    character->passes =
        task_filter_passes(cast->filter, cast->replay->catalog, &character->context);
    return character;
}

name_id cast_name_waker(struct cast *cast, const struct wait *wait) {
    const struct actor *waker = wait->waker;
    if (!waker && wait->switched_out && !wait->voluntary)
        return cast->preempted;
    if (!waker)
        return wait->outlasts && wait->voluntary ? cast->not_woken : NAME_UNKNOWN;
    // The idle task itself wakes nobody: it only hosts interrupts.
    if (waker->kind == ACTOR_INTERRUPT || waker->kind == ACTOR_IDLE)
        return cast->interrupt;
    if (waker->kind == ACTOR_UNKNOWN || waker->comm == NAME_OUTSIDE)
        return waker->comm;
    const struct catalog *catalog = cast->replay->catalog;
    struct character *character = cast_find(cast, waker);
    if (!character->as_waker) {
        const char *comm = catalog_name(catalog, waker->comm);
        character->as_waker =
            waker->kind == ACTOR_OUTSIDER
                ? catalog_format_name(catalog, "%s %s", comm, catalog_name(catalog, NAME_OUTSIDE))
                : catalog_format_name(catalog, "%s (%" PRIu32 ")", comm, waker->tid);
    }
    return character->as_waker;
}
