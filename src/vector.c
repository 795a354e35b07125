#include "src/vector.h"

void string_vector_deinit(string_vector *strings) {
    vector_for_each (string, strings)
        free(*string);
    vector_deinit(strings);
}
