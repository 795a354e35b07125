#include "analyzer/replay/raw_table.h"

struct raw_slot {
    uint32_t hash;
    uint32_t place; // In the storage, in words, plus one.
};

void raw_table_init(struct raw_table *table, bool has_long_chains) {
    size_t size = has_long_chains ? 4 * MIB : 2 * MIB;
    struct raw_slot *slots = allocate_table(size, 1);
    *table = (struct raw_table){slots, (uint64_t *)(slots + RAW_TABLE_SLOTS),
                                (size - RAW_TABLE_SLOTS * sizeof *slots) / 8};
}

void raw_table_deinit(struct raw_table *table) {
    free(table->slots);
}

void raw_table_clear(struct raw_table *table) {
    memset(table->slots, 0, RAW_TABLE_SLOTS * sizeof *table->slots);
    table->used_words = table->count = 0;
}

struct raw_entry *raw_table_add(struct raw_table *table, uint32_t context, uint64_t ip,
                                struct words chain) {
    size_t chain_size = chain.count * 8;
    uint64_t hash = hash_u64(ip + ((uint64_t)context << 40 ^ context));
    if (chain.count)
        hash ^= hash_bytes(chain.items, chain_size);
    struct raw_slot *slot;
    for (size_t index = hash >> 32; (slot = &table->slots[index % RAW_TABLE_SLOTS])->place;
         index++) {
        struct raw_entry *entry = (struct raw_entry *)&table->storage[slot->place - 1];
        if (slot->hash == (uint32_t)hash && entry->ip == ip && entry->context == context &&
            entry->chain_length == chain.count &&
            (!chain.count || memcmp(entry->chain, chain.items, chain_size) == 0))
            return entry;
    }
    if (!raw_table_has_room(table, 1, chain.count))
        abort();
    struct raw_entry *entry = (struct raw_entry *)&table->storage[table->used_words];
    *entry =
        (struct raw_entry){.context = context, .chain_length = (uint32_t)chain.count, .ip = ip};
    if (chain.count)
        memcpy(entry->chain, chain.items, chain_size);
    *slot = (struct raw_slot){(uint32_t)hash, (uint32_t)table->used_words + 1};
    table->used_words += RAW_ENTRY_WORDS + chain.count;
    table->count++;
    return entry;
}

const struct raw_entry *raw_table_next(const struct raw_table *table,
                                       const struct raw_entry *previous) {
    const uint64_t *next = previous ? previous->chain + previous->chain_length : table->storage;
    return next < table->storage + table->used_words ? (const struct raw_entry *)next : nullptr;
}
