// What hist entries can be told apart by. Each key is one field of a stack's context or of a frame.
#pragma once

#include "analyzer/replay/stack.h"

#define MAX_SORT_KEYS 24

enum key_kind {
    KEY_NAME, // A name_id.
    KEY_ID,   // A number, or NO_ID.
    KEY_TIME, // Nanoseconds from the start of the trace.
};

struct sort_key {
    const char *name;
    const char *title;
    unsigned needs;
    enum key_kind kind;
    bool of_frame;
    size_t field_offset;
};

struct sort_keys {
    const struct sort_key *items[MAX_SORT_KEYS];
    size_t count;
};

// NULL past the last.
const char *sort_key_name(size_t index);

// Appends the keys of a comma-separated list, but none twice.
[[nodiscard]] struct error *sort_keys_add(struct sort_keys *keys, const char *list);
// The same for a list that is known to be right.
void sort_keys_add_known(struct sort_keys *keys, const char *list);
// The key's place in the list, or -1.
int sort_keys_find(const struct sort_keys *keys, const char *name);
unsigned sort_keys_needs(const struct sort_keys *keys);

// `holder` is a frame or a context, as the key says.
static inline uint64_t sort_key_value(const struct sort_key *key, const void *holder) {
    const char *field = (const char *)holder + key->field_offset;
    return key->kind == KEY_TIME ? *(const uint64_t *)field : *(const uint32_t *)field;
}

// Orders names by their text, and numbers by size.
int sort_key_compare(const struct sort_key *key, const struct catalog *catalog, uint64_t a,
                     uint64_t b);
void sort_key_format(const struct sort_key *key, const struct catalog *catalog, uint64_t value,
                     struct buffer *out);
