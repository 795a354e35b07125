#pragma once

#include "src/vector.h"

// Runs a thread on each CPU in turn. Whatever holds one is switched out, which gives even an
// undisturbed thread records and counter readings. A CPU that a real-time thread will not give up,
// or that our cpuset lacks, is skipped.
void visit_cpus(const u32_vector *cpus);
