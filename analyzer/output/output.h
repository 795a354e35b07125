// Where results go: a file, a pipe, or a terminal with its pager. Renderers append to `text`, and
// call output_end_line or output_spill often enough to keep it small.
#pragma once

#include <stdio.h>

#include "src/buffer.h"
#include "src/error.h"
#include "src/progress.h"

#define OUTPUT_SPILL_SIZE (64 * KIB)

enum format {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_TIMELINE,
    FORMAT_FOLDED,
    FORMAT_HTML,
    FORMAT_PPROF,
};

struct output {
    struct buffer text;
    int fd;
    const char *path; // NULL for standard output.
    bool wants_pager; // It starts with the first write.
    FILE *pager;
    struct progress *rival; // The bar, if it is on a terminal that this may reach. May be NULL.
    bool colour;
    unsigned width;   // Of the terminal; 0 if there is none.
    unsigned workers; // For output_write_parts.
    bool is_held;     // It is such a part, and stays in `text`.
    int failure;      // The errno of the first write that failed.
};

// `path` may be NULL or "-". A pager starts only on a terminal.
[[nodiscard]] struct error *output_open(struct output *output, const char *path, bool may_page,
                                        unsigned workers);
// Writes the rest, waits for the pager, and tells whether all was written.
[[nodiscard]] struct error *output_close(struct output *output);

void output_flush(struct output *output);
// The first failure to write, so that a view which streams can stop. Its code is EPIPE where the
// reader has merely seen enough.
[[nodiscard]] struct error *output_check(const struct output *output);

static inline void output_spill(struct output *output) {
    if (output->text.size >= OUTPUT_SPILL_SIZE)
        output_flush(output);
}

static inline void output_end_line(struct output *output) {
    buffer_append_char(&output->text, '\n');
    output_spill(output);
}

// A whole line, with control characters escaped.
void output_line(struct output *output, const char *format, ...) PRINTF_LIKE(2, 3);
