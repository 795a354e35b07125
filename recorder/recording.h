// One recording, from opening its events to the last chunk.
//
//   kernel -> rings -> drain threads ---------------------------> sink -> file
//                          | sideband                              ^
//                          v                                       |
//   /proc, files ----> capture threads -> journal <- main thread: counters, quotas, flushes
#pragma once

#include "recorder/capture/quotas.h"
#include "recorder/events/descriptors.h"
#include "recorder/options.h"
#include "recorder/output/destination.h"
#include "recorder/workload.h"

struct recording {
    const struct recorder_settings *settings;
    struct workload *workload;
    struct target target;
    struct destination destination;
    struct journal journal;
    struct capture *capture;
    struct plan plan;
    struct drain drain;
    struct descriptors descriptors;
    struct quota_watch quotas;
    struct time_span span;
    struct notes notes;
    bool capture_ended;
    bool capture_hangs;
};

// Opens everything. Nothing has run or been replaced if this fails.
[[nodiscard]] struct error *recording_init(struct recording *recording,
                                           const struct recorder_settings *settings,
                                           char *const *argv, struct workload *workload);
void recording_deinit(struct recording *recording);

// Releases the command, and returns with the events off once there is a reason to stop.
[[nodiscard]] struct error *recording_run(struct recording *recording);
// Takes the last names, and ends the trace.
[[nodiscard]] struct error *recording_finish(struct recording *recording);
