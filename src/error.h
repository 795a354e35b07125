// A function that can fail returns an error, or NULL for success, and puts its results last.
// Whoever receives an error owns it. Only main prints one.
#pragma once

#include "src/base.h"

struct error {
    char *message;   // One line: the cause, and the cure where there is one.
    int code;        // The errno behind it, or 0.
    bool wrong_call; // The command line is at fault.
};

#define RETURN_IF_ERROR(call)                                                                      \
    do {                                                                                           \
        struct error *error_ = (call);                                                             \
        if (error_)                                                                                \
            return error_;                                                                         \
    } while (0)

#define NEW_ERROR __attribute__((returns_nonnull, warn_unused_result))

NEW_ERROR struct error *error_create(const char *format, ...) PRINTF_LIKE(1, 2);
NEW_ERROR struct error *error_wrong_call(const char *format, ...) PRINTF_LIKE(1, 2);
// Appends the text of the current errno.
NEW_ERROR struct error *error_from_errno(const char *format, ...) PRINTF_LIKE(1, 2);
// Puts "CONTEXT: " before the message. Passes NULL on.
[[nodiscard]] struct error *error_within(struct error *error, const char *format, ...)
    PRINTF_LIKE(2, 3);
void error_destroy(struct error *error);

// Writes "PROGRAM: MESSAGE" to standard error, with control characters escaped.
void print_diagnostic(const char *message);
