// The reader of each format, as trace_open calls them, and the limits that docs/limits.md states.
#pragma once

#include "formats/spool.h"

// These fill in a trace from a seekable file, which the trace already owns.
[[nodiscard]] struct error *cgz_read(struct trace *trace, int fd, const struct workers *workers);
// `folder` is the directory that the user named in place of the file, or NULL.
[[nodiscard]] struct error *perf_data_read(struct trace *trace, int fd, const char *folder,
                                           const struct workers *workers);
[[nodiscard]] struct error *perf_data_read_pipe(struct trace *trace, struct pipe_input input,
                                                const struct workers *workers);

// Looks at 8 bytes.
bool perf_data_has_magic(const uint8_t *start);

// Against small files that unpack to huge ones. The first is for all that was unpacked so far.
[[nodiscard]] struct error *check_unpacked_size(const struct trace *trace, uint64_t size);
// The second is for what stays in memory: the trace's own lists, and `more` bytes besides.
[[nodiscard]] struct error *check_held_size(const struct trace *trace, uint64_t more);
[[nodiscard]] struct error *check_cgroups(const struct trace *trace);
