// Growing bytes, for text and binary data alike. All zeroes is an empty buffer.
#pragma once

#include <string.h>

#include "src/vector.h"

struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

void buffer_deinit(struct buffer *buffer);

// Room for `size` more bytes. The caller fills it and adds what it used to `buffer->size`.
static inline uint8_t *buffer_room(struct buffer *buffer, size_t size) {
    buffer->bytes = vector_grown(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
    return buffer->bytes + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (size)
        memcpy(buffer_room(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void buffer_append_string(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_append_char(struct buffer *buffer, char character) {
    *buffer_room(buffer, 1) = (uint8_t)character;
    buffer->size++;
}

static inline struct span buffer_span(const struct buffer *buffer) {
    return (struct span){buffer->bytes, buffer->size};
}

static inline void buffer_swap(struct buffer *a, struct buffer *b) {
    struct buffer first = *a;
    *a = *b;
    *b = first;
}

#define DECIMAL_ROOM 20
// Returns the end of the digits. It may write to all of its room.
uint8_t *put_decimal(uint8_t *at, uint64_t number);

void buffer_repeat(struct buffer *buffer, char character, size_t count);
void buffer_append_decimal(struct buffer *buffer, uint64_t number);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
// The contents with a NUL after them, until the buffer next changes.
char *buffer_string(struct buffer *buffer);
