// Checked reading of untrusted bytes. A read past the end gives zeroes and marks the cursor as
// overrun, so a parser reads all its fields and then checks once.
#pragma once

#include <stdckdint.h>
#include <string.h>

#include "src/base.h"

// Numbers inside a record, which need not be aligned.
typedef uint64_t __attribute__((aligned(1), may_alias)) packed_u64;
typedef uint32_t __attribute__((aligned(1), may_alias)) packed_u32;
typedef uint16_t __attribute__((aligned(1), may_alias)) packed_u16;

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
    const uint8_t *next;
    size_t left;
    bool swapped; // The numbers are in the other byte order than the host's.
    bool overrun;
};

static inline struct cursor cursor_over(struct span span) {
    return (struct cursor){.next = span.bytes, .left = span.size};
}

static inline struct cursor cursor_over_little_endian(struct span span) {
    return (struct cursor){.next = span.bytes, .left = span.size, .swapped = HOST_IS_BIG_ENDIAN};
}

// An empty span if there are fewer bytes.
static inline struct span cursor_take(struct cursor *cursor, uint64_t size) {
    if (__builtin_expect(size > cursor->left, 0)) {
        cursor->overrun = true;
        cursor->left = 0;
        return (struct span){cursor->next, 0};
    }
    struct span taken = {cursor->next, size};
    if (size)
        cursor->next += size;
    cursor->left -= size;
    return taken;
}

static inline struct span cursor_take_array(struct cursor *cursor, uint64_t count,
                                            size_t item_size) {
    uint64_t size;
    return cursor_take(cursor, ckd_mul(&size, count, item_size) ? UINT64_MAX : size);
}

static inline uint8_t cursor_u8(struct cursor *cursor) {
    struct span span = cursor_take(cursor, 1);
    return span.size ? span.bytes[0] : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor) {
    struct span span = cursor_take(cursor, 2);
    uint16_t number = span.size ? *(const packed_u16 *)span.bytes : 0;
    return cursor->swapped ? __builtin_bswap16(number) : number;
}

static inline uint32_t cursor_u32(struct cursor *cursor) {
    struct span span = cursor_take(cursor, 4);
    uint32_t number = span.size ? *(const packed_u32 *)span.bytes : 0;
    return cursor->swapped ? __builtin_bswap32(number) : number;
}

static inline uint64_t cursor_u64(struct cursor *cursor) {
    struct span span = cursor_take(cursor, 8);
    uint64_t number = span.size ? *(const packed_u64 *)span.bytes : 0;
    return cursor->swapped ? __builtin_bswap64(number) : number;
}

// A string that ends with a NUL. It points into the cursor's bytes, and is "" on an overrun.
static inline const char *cursor_string(struct cursor *cursor) {
    size_t length = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;
    struct span span = cursor_take(cursor, length + 1);
    return span.size ? (const char *)span.bytes : "";
}
