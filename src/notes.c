#include "src/notes.h"

#include <string.h>

#include "src/error.h"

// A badly damaged trace could otherwise give a line for each chunk.
#define MAX_NOTES 32

void notes_deinit(struct notes *notes) {
    string_vector_deinit(&notes->lines);
}

void notes_add(struct notes *notes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = string_vformat(format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&notes->lock);
    if (notes->lines.count < MAX_NOTES && !string_vector_has(&notes->lines, line))
        vector_push(&notes->lines, line);
    else
        free(line);
    pthread_mutex_unlock(&notes->lock);
}

void notes_add_all(struct notes *notes, const struct notes *more) {
    vector_for_each (line, &more->lines)
        notes_add(notes, "%s", *line);
}

void notes_swap(struct notes *a, struct notes *b) {
    string_vector lines = a->lines;
    a->lines = b->lines;
    b->lines = lines;
}

static int compare_lines(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void notes_sort(struct notes *notes) {
    vector_sort(&notes->lines, compare_lines);
}

void notes_print(const struct notes *notes) {
    vector_for_each (line, &notes->lines)
        print_diagnostic(*line);
}
