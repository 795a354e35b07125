// Finds two sampled events whose ratio is an IPC.
#pragma once

#include "analyzer/replay/replay.h"

// By their names in reports.
struct ipc_events {
    name_id instructions;
    name_id cycles;
};

// False unless the trace has both, counted at the same privilege levels.
bool ipc_events_find(const struct replay *replay, struct ipc_events *found);
