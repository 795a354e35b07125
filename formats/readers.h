// The reader of each format, as trace_open calls them, and the limits that docs/inputs.md states.
#pragma once

#include "formats/trace.h"

#define MAX_DESCRIPTION_SIZE (256 * MIB)
#define MAX_EVENT_IDS (1 << 22)

// These fill in a trace from a seekable file, which the trace already owns.
MUST_CHECK struct error *cgz_read(struct trace *trace, int fd, const struct workers *workers);
MUST_CHECK struct error *perf_data_read(struct trace *trace, int fd, const struct workers *workers);

// Looks at 8 bytes.
bool perf_data_has_magic(const uint8_t *start);
