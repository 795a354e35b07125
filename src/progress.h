// A progress bar on standard error. A thread of its own draws it, so a long step that reports
// nothing still shows its name and its running time. Every function accepts NULL, which is no bar.
#pragma once

#include "src/base.h"

#define WIPE_LINE "\r\033[K"

struct progress;

// Nothing is drawn until `delay_ns` have passed. Off a terminal, each update is a line.
struct progress *progress_create(uint64_t delay_ns);
// Wipes the bar.
void progress_destroy(struct progress *progress);

// `phase` must outlive the bar. `steps` is 0 where their number is unknown.
void progress_begin(struct progress *progress, const char *phase, uint64_t steps);
// Any thread may call this.
void progress_advance(struct progress *progress, uint64_t steps);
// These wipe the bar, so that output can have the terminal: until it is resumed and its delay has
// passed again, or for good.
void progress_pause(struct progress *progress);
void progress_resume(struct progress *progress);
void progress_hide(struct progress *progress);
