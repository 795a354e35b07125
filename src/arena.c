#include "src/arena.h"

#include <string.h>

#define FIRST_BLOCK_SIZE KIB
#define LARGEST_BLOCK_SIZE (64 * KIB)

struct arena_block {
    struct arena_block *older;
    uint64_t contents[];
};

void arena_deinit(struct arena *arena) {
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct arena){};
}

static uint8_t *add_block(struct arena *arena, size_t size) {
    struct arena_block *block = allocate_zeroed(1, sizeof *block + size);
    block->older = arena->newest;
    arena->newest = block;
    return (uint8_t *)block->contents;
}

void *arena_allocate(struct arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (size > arena->left || !arena->next) {
        if (size > LARGEST_BLOCK_SIZE / 4)
            return add_block(arena, size);
        arena->block_size =
            min_u64(LARGEST_BLOCK_SIZE, max_u64(FIRST_BLOCK_SIZE, arena->block_size * 2));
        arena->left = max_u64(arena->block_size, size);
        arena->next = add_block(arena, arena->left);
    }
    uint8_t *allocation = arena->next;
    arena->next += size;
    arena->left -= size;
    return allocation;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_copy_string(struct arena *arena, const char *text, size_t length) {
    return memcpy(arena_allocate(arena, length + 1), text, length);
}

char *arena_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return arena_copy_string(arena, text, strlen(text));
}
