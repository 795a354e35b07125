// Adds to a trace what the rings do not hold: the tasks and cgroups that were there before, and
// the names of all code. It reads the sideband as it arrives, on a thread of its own, so no slow
// file ever stalls the rings.
#pragma once

#include "recorder/capture/tasks.h"
#include "src/notes.h"

struct capture_options {
    bool symbols;
    bool unwind_tables;
    bool sleepers;
};

struct capture;

// Forks, so it is best called before there are threads.
struct capture *capture_create(struct journal *journal, const struct target *target,
                               struct capture_options options);
void capture_destroy(struct capture *capture);

// Starts on the kernel's symbols, which take longest.
[[nodiscard]] struct error *capture_start_kernel(struct capture *capture);
// Returns once the target's present tasks are in the journal. Its sideband must be on already.
[[nodiscard]] struct error *capture_start(struct capture *capture,
                                          const struct event_table *events);

// Any thread may call these, and they never wait for long.
void capture_hear(struct capture *capture, struct span sideband);
void capture_sight(struct capture *capture, const struct sighting *sighting);

// False if a file system hangs. Threads then live on, and nothing that they use may be destroyed.
bool capture_finish(struct capture *capture, struct notes *notes);
