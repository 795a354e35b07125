#include "analyzer/output/gzip.h"

#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16) // The 16 asks for a gzip header and trailer.
#define MEMORY_LEVEL 8                    // zlib's default.

void gzip_begin(struct gzip *gzip, struct output *output) {
    z_stream *stream = allocate_zeroed(1, sizeof *stream);
    int status = deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    *gzip = (struct gzip){.output = output, .stream = must_have(status == Z_OK ? stream : nullptr)};
}

static void pack(struct gzip *gzip, int flush) {
    struct buffer *out = &gzip->output->text;
    gzip->stream->next_in = gzip->plain.bytes;
    gzip->stream->avail_in = (uInt)gzip->plain.size;
    do {
        gzip->stream->next_out = buffer_room(out, OUTPUT_SPILL_SIZE);
        gzip->stream->avail_out = OUTPUT_SPILL_SIZE;
        deflate(gzip->stream, flush);
        out->size += OUTPUT_SPILL_SIZE - gzip->stream->avail_out;
        output_spill(gzip->output);
    } while (!gzip->stream->avail_out);
    gzip->plain.size = 0;
}

void gzip_spill(struct gzip *gzip) {
    if (gzip->plain.size >= OUTPUT_SPILL_SIZE)
        pack(gzip, Z_NO_FLUSH);
}

void gzip_end(struct gzip *gzip) {
    pack(gzip, Z_FINISH);
    deflateEnd(gzip->stream);
    free(gzip->stream);
    buffer_deinit(&gzip->plain);
}
