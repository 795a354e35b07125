#include "src/hash.h"

// Compiled in, so that the recorder needs no further shared library.
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
