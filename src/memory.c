#include "src/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
