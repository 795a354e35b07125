// Which of a trace's events are weighed, and under what name.
#pragma once

#include "analyzer/replay/replay.h"

// A copy that owns nothing and weighs all profiled events, whatever -e says. It uses `selection`.
static inline struct replay replay_of_all_events(const struct replay *replay,
                                                 struct selection *selection) {
    *selection = *replay->selection;
    selection->events = (string_vector){};
    struct replay copy = *replay;
    copy.selection = selection;
    return copy;
}

// Gives each event's name in reports, or NAME_NONE if it is not weighed. The halves of a hybrid
// CPU's event share a name, unless the selection asks for one of them.
[[nodiscard]] struct error *choose_events(const struct replay *replay, u32_vector *names);
