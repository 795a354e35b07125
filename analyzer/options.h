// The command line of cganalyze.
#pragma once

#include "analyzer/views/settings.h"
#include "src/command_line.h"

extern const struct command cganalyze_command;

// `answered` is true if the line only asked for help, which has then been printed.
[[nodiscard]] struct error *parse_settings(int argc, char **argv, struct settings *settings,
                                           bool *answered);
