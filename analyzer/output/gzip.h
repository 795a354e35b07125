// Compresses an output. Writers append to `plain`, and call gzip_spill often enough to keep it
// small.
#pragma once

#include "analyzer/output/output.h"

struct gzip {
    struct buffer plain;
    struct output *output;
    struct z_stream_s *stream;
};

void gzip_begin(struct gzip *gzip, struct output *output);
void gzip_spill(struct gzip *gzip);
// Writes what is left, and frees the rest.
void gzip_end(struct gzip *gzip);
