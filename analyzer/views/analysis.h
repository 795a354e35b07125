// One run of cganalyze: its open traces, its workers, its output and its notes.
#pragma once

#include "analyzer/views/settings.h"

struct analysis {
    const struct settings *settings;
    struct workers workers;
    struct catalog catalog;
    VECTOR(struct replay *) replays; // One for each trace.
    struct notes notes;
    struct output output;
    bool has_output;
};

// Opens every trace. Even after an error, the analysis must be deinitialized.
[[nodiscard]] struct error *analysis_init(struct analysis *analysis, struct settings *settings);
void analysis_deinit(struct analysis *analysis);

// A view calls this once it has its result, so that a failure before then leaves an existing
// output file as it was.
[[nodiscard]] struct error *analysis_open_output(struct analysis *analysis, struct output **output);
// Ends the output and the progress bar.
[[nodiscard]] struct error *analysis_close_output(struct analysis *analysis);

// Returns whether some trace could be read only in part.
bool analysis_print_damage(const struct analysis *analysis);
void analysis_print_notes(const struct analysis *analysis);
