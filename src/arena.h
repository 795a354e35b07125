// Many small allocations that are freed together. All zeroes is an empty arena. Not thread-safe.
#pragma once

#include "src/memory.h"

struct arena {
    struct arena_block *newest;
    uint8_t *next;
    size_t left;
    size_t block_size;
};

void arena_deinit(struct arena *arena);
// Zeroed, and aligned to 8 bytes.
NEVER_NULL void *arena_allocate(struct arena *arena, size_t size);
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
// Copies `length` bytes and ends them with a NUL.
NEVER_NULL char *arena_copy_string(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
