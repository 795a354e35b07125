#include "src/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "src/escape.h"
#include "src/memory.h"

#define FORMAT_ARGUMENTS(text, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (text) = string_vformat(format, arguments);                                                \
        va_end(arguments);                                                                         \
    } while (0)

struct error *error_create(const char *format, ...) {
    struct error *error = allocate_zeroed(1, sizeof *error);
    FORMAT_ARGUMENTS(error->message, format);
    return error;
}

struct error *error_wrong_call(const char *format, ...) {
    struct error *error = allocate_zeroed(1, sizeof *error);
    FORMAT_ARGUMENTS(error->message, format);
    error->wrong_call = true;
    return error;
}

struct error *error_from_errno(const char *format, ...) {
    int code = errno;
    AUTO_FREE char *action = nullptr;
    FORMAT_ARGUMENTS(action, format);
    struct error *error = error_create("%s: %s", action, strerror(code));
    error->code = code;
    return error;
}

struct error *error_within(struct error *error, const char *format, ...) {
    if (!error)
        return nullptr;
    AUTO_FREE char *context = nullptr;
    FORMAT_ARGUMENTS(context, format);
    char *cause = error->message;
    error->message = string_format("%s: %s", context, cause);
    free(cause);
    return error;
}

void error_destroy(struct error *error) {
    if (error)
        free(error->message);
    free(error);
}

void print_diagnostic(const char *message) {
    CLEANUP(buffer_deinit) struct buffer line = {};
    escape_for_terminal(&line, message);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, buffer_string(&line));
}
