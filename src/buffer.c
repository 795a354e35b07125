#include "src/buffer.h"

#include <stdio.h>

void buffer_deinit(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void buffer_repeat(struct buffer *buffer, char character, size_t count) {
    memset(buffer_room(buffer, count), character, count);
    buffer->size += count;
}

void buffer_append_decimal(struct buffer *buffer, uint64_t number) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    buffer_append(buffer, digits + first, sizeof digits - first);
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
