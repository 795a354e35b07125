// A .cgz in two steps: a list of chunks without compression or checksums, which a test or a fuzzer
// can bend at will, and then the file that holds them.
#pragma once

#include "formats/cgz.h"
#include "tests/support/example_perf_data.h"

// Keeps the header's kind, flags, ring and times. Its sequence says how many chunks are
// missing before this one.
void list_chunk(struct buffer *list, struct cgz_header header, struct span payload);
// Any bytes are a list. The payload of a split chunk is the size of its records, and then each
// frame after its size. Sizes have two bytes.
void pack_chunks(struct span list, struct buffer *file);
// Appends the chunks of a sound file that has no split ones.
void unpack_chunks(struct span file, struct buffer *list);

// Lists the records of example_perf_data, with a flush after every second sample, a property, and
// a blob in two parts. The end chunk is left out if the form says killed.
#define EXAMPLE_BLOB "first part, second part"
void example_cgz(struct example_form form, struct buffer *list);
// Only the events, and one split chunk of samples.
#define SPLIT_EXAMPLE_SAMPLES 3
void example_split_cgz(struct buffer *list);
void emit_event_table(struct emitter *emitter, const struct example_form *form);
