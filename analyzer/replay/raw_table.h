// A bounded table of distinct raw stacks, for one worker. Traces repeat themselves, so most samples
// cost one hash and one comparison here, and nothing else.
#pragma once

#include "formats/sample.h"

#define RAW_TABLE_SLOTS ((size_t)1 << 16)
#define RAW_ENTRY_WORDS (sizeof(struct raw_entry) / 8)

struct raw_entry {
    uint64_t weight; // This and the next are the user's own, and start at 0.
    uint64_t samples;
    uint32_t context; // The user's number for all else that tells stacks apart.
    uint32_t chain_length;
    uint64_t ip;
    uint64_t chain[];
};

struct raw_table {
    struct raw_slot *slots;
    uint64_t *storage;
    size_t words;
    size_t used_words;
    size_t count;
};

void raw_table_init(struct raw_table *table, bool has_long_chains);
void raw_table_deinit(struct raw_table *table);
void raw_table_clear(struct raw_table *table);

// Whether so many entries fit, with so many words in their chains. An empty table has room for all
// that one record can hold.
static inline bool raw_table_has_room(const struct raw_table *table, size_t entries, size_t words) {
    return table->count + entries <= RAW_TABLE_SLOTS / 2 &&
           table->used_words + entries * RAW_ENTRY_WORDS + words <= table->words;
}

// Finds or adds the stack, for which there must be room.
struct raw_entry *raw_table_add(struct raw_table *table, uint32_t context, uint64_t ip,
                                struct words chain);
// In the order they were added. Start with NULL.
const struct raw_entry *raw_table_next(const struct raw_table *table,
                                       const struct raw_entry *previous);

// A number for an entry, until the table is cleared.
static inline uint32_t raw_table_place(const struct raw_table *table,
                                       const struct raw_entry *entry) {
    return (uint32_t)((const uint64_t *)entry - table->storage);
}

static inline const struct raw_entry *raw_table_at(const struct raw_table *table, uint32_t place) {
    return (const struct raw_entry *)&table->storage[place];
}
