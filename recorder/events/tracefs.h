// Finds tracepoints. Where tracefs is not mounted, a detached mount leaves the host's as they are.
#pragma once

#include "recorder/output/journal.h"

struct tracefs {
    int fd;     // -1 if it is out of reach.
    bool tried; // It is opened at its first use.
    VECTOR(struct fact) found;
};

void tracefs_deinit(struct tracefs *tracefs);
// `name` is like "sched:sched_switch".
[[nodiscard]] struct error *tracefs_find(struct tracefs *tracefs, const char *name, uint64_t *id);
// Stores the format of each that was found.
void tracefs_describe(const struct tracefs *tracefs, struct journal *journal);
