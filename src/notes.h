// Lines for standard error about the quality of a result, gathered by any thread and printed by
// main. All zeroes is an empty list.
#pragma once

#include <pthread.h>

#include "src/vector.h"

struct notes {
    pthread_mutex_t lock;
    string_vector lines;
};

void notes_deinit(struct notes *notes);
// A line that is there already is not added again.
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
void notes_add_all(struct notes *notes, const struct notes *more);
// While no other thread adds to either.
void notes_swap(struct notes *a, struct notes *b);
// For those that workers added, in an order that depends on timing.
void notes_sort(struct notes *notes);
void notes_print(const struct notes *notes);
