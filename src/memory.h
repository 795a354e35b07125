// Allocation that cannot fail: a program that runs out of memory says so and exits.
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "src/base.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))
#define AUTO_FREE CLEANUP(free_pointer_at)

// Passes on the result of a library's allocator.
NEVER_NULL void *must_have(void *allocation);
NEVER_NULL void *allocate_zeroed(size_t count, size_t size);
NEVER_NULL void *reallocate(void *old, size_t count, size_t size);
// For what is used all the time, and at random. It is zeroed, shares no cache line with what other
// threads may use, and if it is large prefers huge pages.
NEVER_NULL void *allocate_table(size_t count, size_t size);
// For memory that is about to be filled. It spares most page faults, if the kernel will.
void prefer_huge_pages(void *memory, size_t size);
NEVER_NULL char *string_copy(const char *text);
NEVER_NULL char *string_format(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *string_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static inline void free_pointer_at(void *address) {
    free(*(void **)address);
}
