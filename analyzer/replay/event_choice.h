// Which of a trace's events are weighed, and under what name.
#pragma once

#include "analyzer/replay/replay.h"

// Gives each event's name in reports, or NAME_NONE if it is not weighed. The halves of a hybrid
// CPU's event share a name, unless the selection asks for one of them.
MUST_CHECK struct error *choose_events(const struct replay *replay, u32_vector *names);
