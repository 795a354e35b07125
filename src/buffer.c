#include "src/buffer.h"

#include <stdio.h>

#define MOST_DIGITS 20 // Of a uint64_t.

void buffer_deinit(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void buffer_repeat(struct buffer *buffer, char character, size_t count) {
    memset(buffer_room(buffer, count), character, count);
    buffer->size += count;
}

// In place and two digits at a time: some formats are mostly numbers.
void buffer_append_decimal(struct buffer *buffer, uint64_t number) {
    size_t length = 1;
    for (uint64_t bound = 10; length < MOST_DIGITS && number >= bound; bound *= 10)
        length++;
    uint8_t *digit = buffer_room(buffer, length) + length;
    buffer->size += length;
    for (; number >= 10; number /= 100, length -= 2) {
        uint32_t pair = (uint32_t)(number % 100);
        *--digit = (uint8_t)('0' + pair % 10);
        *--digit = (uint8_t)('0' + pair / 10);
    }
    if (length)
        *--digit = (uint8_t)('0' + number);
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
