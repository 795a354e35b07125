// A nameless file in $TMPDIR, for input that can be read only once or only in order.
#pragma once

#include "src/error.h"

MUST_CHECK struct error *spool_create(int *fd);
MUST_CHECK struct error *spool_write(int fd, struct span bytes, uint64_t offset);
// Appends all that is left of `input` to a spool of `*size` bytes.
MUST_CHECK struct error *spool_fill(int fd, int input, uint64_t *size);
