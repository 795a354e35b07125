// The names by which perf, and so its users, know the kernel's generic events.
#pragma once

#include "formats/kernel_abi.h"
#include "src/memory.h"

// For an event that was stored without a name: "cycles:u", "LLC-load-misses". The caller frees it.
NEVER_NULL char *event_usual_name(const struct perf_event_attr *attr);
