#include "src/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_LINE_SIZE 64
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

void prefer_huge_pages(void *memory, size_t size) {
    size_t before = -(uintptr_t)memory % HUGE_PAGE_SIZE;
    if (size >= before + HUGE_PAGE_SIZE)
        madvise((char *)memory + before, (size - before) & -HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}

// calloc would leave fresh pages untouched, and a page that is read first then faults twice.
void *allocate_table(size_t count, size_t size) {
    size_t bytes = count * size,
           alignment = bytes < HUGE_PAGE_SIZE ? CACHE_LINE_SIZE : HUGE_PAGE_SIZE;
    void *table = must_have(aligned_alloc(alignment, bytes + -bytes % alignment));
    prefer_huge_pages(table, bytes);
    explicit_bzero(table, bytes);
    return table;
}

char *string_copy(const char *text) {
    return must_have(strdup(text));
}

char *string_vformat(const char *format, va_list arguments) {
    char *text;
    return must_have(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *string_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}
