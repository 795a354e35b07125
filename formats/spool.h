// A nameless file in $TMPDIR, for input that can be read only once or only in order.
#pragma once

#include "formats/trace.h"

struct spool {
    int fd;
    uint64_t size; // With the bytes that wait for more to be written with.
    struct buffer waiting;
};

// The trace owns the file, which stays when the spool goes.
[[nodiscard]] struct error *spool_init(struct spool *spool, struct trace *trace);
void spool_deinit(struct spool *spool);
[[nodiscard]] struct error *spool_append(struct spool *spool, struct span bytes);
// After this all that was appended can be read.
[[nodiscard]] struct error *spool_flush(struct spool *spool);
// Gives its disk space back. Nothing more may be appended.
void spool_discard(const struct spool *spool);

// An input that cannot be read twice, and the bytes that were read to tell its format.
struct pipe_input {
    int fd;
    struct span start;
};

typedef struct error *pipe_taker(void *argument, struct span bytes);

// Hands all of it to `take`, and sets `size`.
[[nodiscard]] struct error *read_pipe(struct pipe_input input, pipe_taker *take, void *argument,
                                      uint64_t *size);
