// Finds the jitdump or the perf map of a process: in the trace, or else where the runtime left it.
#pragma once

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/jit_code.h"

// Gives the binary its code, and if that is empty the reason.
void jit_files_load(struct binary *binary);
