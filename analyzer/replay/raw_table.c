#include "analyzer/replay/raw_table.h"

#define STORAGE_WORDS (4 * MIB / 8)
#define SLOT_COUNT ((size_t)1 << 16)
#define ENTRY_WORDS (sizeof(struct raw_entry) / 8)

struct raw_slot {
    uint32_t hash;
    uint32_t place; // In the storage, in words, plus one.
};

void raw_table_init(struct raw_table *table) {
    *table = (struct raw_table){.slots = allocate_zeroed(SLOT_COUNT, sizeof *table->slots),
                                .storage = reallocate(NULL, STORAGE_WORDS, 8)};
}

void raw_table_deinit(struct raw_table *table) {
    free(table->slots);
    free(table->storage);
}

void raw_table_clear(struct raw_table *table) {
    memset(table->slots, 0, SLOT_COUNT * sizeof *table->slots);
    table->used_words = table->count = 0;
}

struct raw_entry *raw_table_add(struct raw_table *table, uint32_t context, uint64_t ip,
                                struct words chain) {
    size_t chain_size = chain.count * 8;
    uint64_t hash = hash_u64(ip + ((uint64_t)context << 40 ^ context));
    if (chain.count)
        hash ^= hash_bytes(chain.items, chain_size);
    struct raw_slot *slot;
    for (size_t index = hash >> 32; (slot = &table->slots[index % SLOT_COUNT])->place; index++) {
        struct raw_entry *entry = (struct raw_entry *)&table->storage[slot->place - 1];
        if (slot->hash == (uint32_t)hash && entry->ip == ip && entry->context == context &&
            entry->chain_length == chain.count &&
            (!chain.count || memcmp(entry->chain, chain.items, chain_size) == 0))
            return entry;
    }
    if (table->count >= SLOT_COUNT / 2 ||
        table->used_words + ENTRY_WORDS + chain.count > STORAGE_WORDS)
        return NULL;
    struct raw_entry *entry = (struct raw_entry *)&table->storage[table->used_words];
    *entry =
        (struct raw_entry){.context = context, .chain_length = (uint32_t)chain.count, .ip = ip};
    if (chain.count)
        memcpy(entry->chain, chain.items, chain_size);
    *slot = (struct raw_slot){(uint32_t)hash, (uint32_t)table->used_words + 1};
    table->used_words += ENTRY_WORDS + chain.count;
    table->count++;
    return entry;
}

const struct raw_entry *raw_table_next(const struct raw_table *table,
                                       const struct raw_entry *previous) {
    const uint64_t *next = previous ? previous->chain + previous->chain_length : table->storage;
    return next < table->storage + table->used_words ? (const struct raw_entry *)next : NULL;
}
