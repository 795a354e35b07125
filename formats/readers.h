// The reader of each format, as trace_open calls them.
#pragma once

#include "formats/trace.h"

// Fills in a trace from a seekable file, which the trace already owns.
MUST_CHECK struct error *cgz_read(struct trace *trace, int fd, const struct workers *workers);
