#pragma once

#include "recorder/capture/target.h"
#include "recorder/events/request.h"
#include "src/command_line.h"

struct recorder_settings {
    struct target_choice target;
    struct event_request events;
    const char *output;
    uint64_t duration_ns; // UINT64_MAX for no limit, as in the next.
    uint64_t max_size;
    uint64_t ring_size; // 0 for the default, as in the next.
    uint64_t threads;
    bool symbols;
    bool quiet;
    struct command_line line; // Its words are the command.
};

extern const struct command cgrec_command;
choice_lister switch_detail_name;

[[nodiscard]] struct error *recorder_settings_init(struct recorder_settings *settings, int argc,
                                                   char **argv);
void recorder_settings_deinit(struct recorder_settings *settings);
