// The two kinds of protocol buffer field that pprof uses: numbers, and runs of bytes.
#pragma once

#include "src/buffer.h"

#define LONGEST_VARINT 10

// Returns the end of what it wrote.
static inline uint8_t *write_varint(uint8_t *next, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *next++ = (uint8_t)(number | 0x80);
    *next = (uint8_t)number;
    return next + 1;
}

static inline void append_varint(struct buffer *out, uint64_t number) {
    const uint8_t *end = write_varint(buffer_room(out, LONGEST_VARINT), number);
    out->size = (size_t)(end - out->bytes);
}

// A reader takes an absent number for 0.
static inline void protobuf_number(struct buffer *out, unsigned field, uint64_t number) {
    if (!number)
        return;
    append_varint(out, field << 3);
    append_varint(out, number);
}

// Moves a string, a message or a run of varints from `contents` into a field.
static inline void protobuf_move(struct buffer *out, unsigned field, struct buffer *contents) {
    append_varint(out, field << 3 | 2);
    append_varint(out, contents->size);
    buffer_append(out, contents->bytes, contents->size);
    contents->size = 0;
}
