// A bounded table of distinct raw stacks, for one worker. Traces repeat themselves, so most samples
// cost one hash and one comparison here, and nothing else.
#pragma once

#include "formats/sample.h"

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
    size_t used_words;
    size_t count;
};

void raw_table_init(struct raw_table *table);
void raw_table_deinit(struct raw_table *table);
void raw_table_clear(struct raw_table *table);

// Finds or adds the stack. NULL if the table is full; an empty one has room for any chain.
struct raw_entry *raw_table_add(struct raw_table *table, uint32_t context, uint64_t ip,
                                struct words chain);
// In the order they were added. Start with NULL.
const struct raw_entry *raw_table_next(const struct raw_table *table,
                                       const struct raw_entry *previous);
