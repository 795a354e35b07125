#pragma once

#include "src/command_line.h"

// Unless it is `in_full`, the help fits a screen.
void print_help(const struct command *command, bool in_full);
