#include "src/buffer.h"

#include <endian.h>
#include <stdio.h>

#define LEAST_OF_NINE_DIGITS 100000000

void buffer_deinit(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){};
}

void buffer_repeat(struct buffer *buffer, char character, size_t count) {
    memset(buffer_room(buffer, count), character, count);
    buffer->size += count;
}

// The eight digits of a number, one in each byte, and the first in the lowest. It is halved three
// times, all parts at once: a multiplication and a shift divide each by 100, and then by 10.
static inline uint64_t spread_digits(uint32_t number) {
    uint64_t parts = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t high = parts * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    parts = high | (parts - 100 * high) << 16;
    high = parts * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return high | (parts - 10 * high) << 8;
}

static inline uint8_t *put_digits(uint8_t *at, uint64_t digits, unsigned skipped) {
    uint64_t text = htole64((digits | UINT64_C(0x3030303030303030)) >> 8 * skipped);
    memcpy(at, &text, sizeof text);
    return at + sizeof text - skipped;
}

// Eight digits at a time: some formats are mostly numbers.
uint8_t *put_decimal(uint8_t *at, uint64_t number) {
    if (number >= LEAST_OF_NINE_DIGITS)
        return put_digits(put_decimal(at, number / LEAST_OF_NINE_DIGITS),
                          spread_digits((uint32_t)(number % LEAST_OF_NINE_DIGITS)), 0);
    uint64_t digits = spread_digits((uint32_t)number);
    return put_digits(at, digits, (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

void buffer_append_decimal(struct buffer *buffer, uint64_t number) {
    uint8_t *start = buffer_room(buffer, DECIMAL_ROOM);
    buffer->size += (size_t)(put_decimal(start, number) - start);
}

void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments) {
    for (size_t room = 128;;) {
        va_list attempt;
        va_copy(attempt, arguments);
        int length = vsnprintf((char *)buffer_room(buffer, room), room, format, attempt);
        va_end(attempt);
        if (length < 0)
            return;
        if ((size_t)length < room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

char *buffer_string(struct buffer *buffer) {
    *buffer_room(buffer, 1) = 0;
    return (char *)buffer->bytes;
}
