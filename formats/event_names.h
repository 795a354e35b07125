// The names by which perf, and so its users, know the kernel's generic events.
#pragma once

#include "formats/kernel_abi.h"
#include "src/memory.h"

// For an event that was stored without a name: "cycles:u", "LLC-load-misses". The caller frees it.
NEVER_NULL char *event_usual_name(const struct perf_event_attr *attr);
// Sets the type and config of a generic or raw event, named without modifiers. False if unknown.
[[nodiscard]] bool event_from_name(const char *name, struct perf_event_attr *attr);
// The generic event that `name` is most likely a misspelling of, or NULL.
const char *nearest_event_name(const char *name);
