// The two files in which runtimes describe the code that they generate.
#pragma once

#include "analyzer/symbols/jit_code.h"

// Lines of "START SIZE NAME", with the numbers in hexadecimal. Returns how many bytes the whole
// lines took.
size_t perf_map_parse(struct span text, uint64_t time, struct jit_code *code);
// `monotonic` tells whether the trace uses the clock that jitdump files use. The code's bytes stay
// in `dump`.
void jitdump_parse(struct span dump, bool monotonic, struct jit_code *code);
