#include "src/vector.h"

#include <string.h>

void string_vector_deinit(string_vector *strings) {
    vector_for_each (string, strings)
        free(*string);
    vector_deinit(strings);
}

bool string_vector_has(const string_vector *strings, const char *wanted) {
    vector_for_each (string, strings)
        if (strcmp(*string, wanted) == 0)
            return true;
    return false;
}
