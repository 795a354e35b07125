// Runs scripts in real cgroups, with the functions of cgroups.sh.
#pragma once

#include "tests/support/testing.h"

// The path of the cgroup that holds those of a script.
const char *scratch_cgroup();
// That of one within it.
const char *scratch_cgroup_path(const char *name);

// Runs the script in a PID namespace of its own, and removes its cgroups. It must succeed. Returns
// its standard output, or skips the test if the host allows no such cgroups.
char *run_in_cgroups(const char *format, ...) PRINTF_LIKE(1, 2);
