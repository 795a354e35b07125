// Synthetic traces over real programs, whose instructions objdump has listed.
#pragma once

#include "tests/support/programs.h"

#define LOOPS_SOURCE SOURCE_DIR "/tests/workloads/source/loops.c"
#define CODE_PID 4000001

struct dumped_function {
    size_t count;
    uint64_t *addresses; // As objdump prints them.
};

// Builds loops.c, which it copies here, as the file `loops`. `arch` is x86_64 or aarch64.
struct program build_loops(const char *arch);
struct dumped_function dump_function(const char *file, const char *name);

// Process CODE_PID, named "loops", runs the program. Events come first.
void synthetic_program(struct synthetic *trace, const struct program *program);
