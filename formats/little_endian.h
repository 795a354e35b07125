// Writes the numbers that cursor_over_little_endian reads.
#pragma once

#include <endian.h>

#include "src/buffer.h"

static inline void append_le16(struct buffer *out, uint16_t number) {
    number = htole16(number);
    buffer_append(out, &number, sizeof number);
}

static inline void append_le32(struct buffer *out, uint32_t number) {
    number = htole32(number);
    buffer_append(out, &number, sizeof number);
}

static inline void append_le64(struct buffer *out, uint64_t number) {
    number = htole64(number);
    buffer_append(out, &number, sizeof number);
}
