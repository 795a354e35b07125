#include "src/vector.h"

#include <string.h>

bool u32_vector_has(const u32_vector *numbers, uint32_t wanted) {
    vector_for_each (number, numbers)
        if (*number == wanted)
            return true;
    return false;
}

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
