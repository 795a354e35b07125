#include "src/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE (2 * MIB)

void *must_have(void *allocation) {
    if (allocation)
        return allocation;
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    _exit(EXIT_FAILURE);
}

void *allocate_zeroed(size_t count, size_t size) {
    return must_have(calloc(count ? count : 1, size));
}

void *reallocate(void *old, size_t count, size_t size) {
    return must_have(reallocarray(old, count ? count : 1, size));
}

void *allocate_table(size_t count, size_t size) {
    size_t bytes = count * size;
    bytes += -bytes % HUGE_PAGE_SIZE;
    void *table = must_have(aligned_alloc(HUGE_PAGE_SIZE, bytes));
    madvise(table, bytes, MADV_HUGEPAGE);
    return memset(table, 0, bytes);
}

char *string_copy(const char *text) {
    return must_have(strdup(text));
}

char *string_vformat(const char *format, va_list arguments) {
    char *text;
    return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *string_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}
