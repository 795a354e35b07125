#include "analyzer/annotate/ipc_events.h"

#include "analyzer/replay/event_choice.h"

static bool count_alike(const struct event *a, const struct event *b) {
    return a->attr.exclude_user == b->attr.exclude_user &&
           a->attr.exclude_kernel == b->attr.exclude_kernel;
}

bool ipc_events_find(const struct replay *replay, struct ipc_events *found) {
    struct selection selection;
    struct replay unselected = replay_of_all_events(replay, &selection);
    AUTO_VECTOR u32_vector names = {};
    error_destroy(choose_events(&unselected, &names));
    const struct event *events = replay->trace->events.list.items;
    for (size_t cycles = 0; cycles < names.count; cycles++) {
        if (!names.items[cycles] || !event_counts_cycles(&events[cycles]))
            continue;
        for (size_t other = 0; other < names.count; other++) {
            *found = (struct ipc_events){names.items[other], names.items[cycles]};
            if (found->instructions && event_counts_instructions(&events[other]) &&
                count_alike(&events[cycles], &events[other]))
                return true;
        }
    }
    return false;
}
