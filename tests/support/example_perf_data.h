// One small recording with every field and record that we decode, written as any host and any
// release of perf might have. It shares no code with the reader.
#pragma once

#include "src/buffer.h"

// Bytes in a chosen order.
struct emitter {
    struct buffer out;
    bool big_endian;
};

void emit(struct emitter *emitter, size_t width, uint64_t number);
// With at least one NUL, up to a multiple of 8 bytes.
void emit_text(struct emitter *emitter, const char *text);
// What is emitted in between is the record's body.
size_t emit_header(struct emitter *emitter, uint32_t type, uint16_t misc);
void emit_size(struct emitter *emitter, size_t start);

// Sample `index` has this time and period. A round ends after every second sample.
#define EXAMPLE_TIME(index) (1000 + 10 * (uint64_t)(index))
#define EXAMPLE_PERIOD 250
#define EXAMPLE_SIDEBAND 6
#define EXAMPLE_LOST 17

struct example_form {
    size_t samples;
    bool big_endian;
    bool short_longs; // The recorder was a 32-bit program.
    bool pipe;
    bool killed;
    bool nameless;
    bool classic;           // Only the records that every perf reads in either byte order.
    uint32_t attr_size;     // 0 means 128.
    uint32_t compression;   // The type of the compressed records, or 0.
    size_t piece_size;      // Of their payloads; 0 means 100.
    struct span raw;        // The raw data of each sample; a few bytes if empty.
    struct span extra;      // Goes between the samples, after the first.
    struct span meta_info;  // simpleperf's section 129,
    struct span symbols[2]; // and its sections 128 and 132.
};

// The events are a cpu-clock, id 11, that leads and reads a tracepoint, id 22.
void example_perf_data(struct example_form form, struct buffer *file);

// Its parts, for a .cgz with the same contents.
void emit_attr(struct emitter *emitter, const struct example_form *form, bool leader);
void emit_sideband(struct emitter *emitter, const struct example_form *form);
void emit_other_records(struct emitter *emitter);
void emit_sample(struct emitter *emitter, const struct example_form *form, size_t index);

// Names the sampled address `stored_name`, in either of simpleperf's encodings.
void emit_simpleperf_symbols(struct emitter *emitter, bool protobuf);
