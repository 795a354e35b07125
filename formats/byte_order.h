// Turns records of a host with the other byte order into ours.
#pragma once

#include "formats/events.h"

// In place. Raw tracepoint data and stack copies have no known layout, and stay as they are. A
// broken record stays broken, for its decoder to find.
void swap_records(const struct event_table *events, uint8_t *bytes, size_t size);
