// Recorders spell one event differently: "cpu-clock", "cpu-clock:pppH", "task-clock". Traces are
// merged by name, so each event takes the name that it has in the first trace to record it.
#pragma once

#include "analyzer/replay/replay.h"

// Sets the `event_aliases` of each. Two events of one trace never get the same name.
void align_event_names(struct replay *const *replays, size_t count);
