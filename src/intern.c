#include "src/intern.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "src/arena.h"
#include "src/hash.h"

#define SHARD_BITS 6
#define PAGE_BITS 16
#define PAGE_ITEMS (1u << PAGE_BITS)
#define PAGE_COUNT (1u << (32 - PAGE_BITS))

// In memory the payload comes first, then this.
struct item {
    uint32_t id;
    uint32_t size;
    uint8_t key[];
};

struct slot {
    uint64_t hash;
    struct item *item; // NULL in an empty slot.
};

// Keys are spread over shards, each with its own lock, so that workers seldom meet.
struct shard {
    alignas(64) pthread_mutex_t lock;
    struct slot *slots;
    size_t capacity;
    size_t count;
    struct arena items;
};

struct interner {
    alignas(64) atomic_uint count; // Alone in its cache line: it changes all the time.
    struct shard shards[1 << SHARD_BITS];
    size_t payload_size;
    _Atomic(struct item **) *pages; // From id to item, in two steps so that nothing moves.
};

struct interner *interner_create(size_t payload_size) {
    struct interner *interner = must_have(aligned_alloc(64, sizeof *interner));
    memset(interner, 0, sizeof *interner);
    interner->payload_size = (payload_size + 7) & ~(size_t)7;
    interner->pages = allocate_zeroed(PAGE_COUNT, sizeof *interner->pages);
    pthread_mutexattr_t spin_briefly;
    pthread_mutexattr_init(&spin_briefly);
    pthread_mutexattr_settype(&spin_briefly, PTHREAD_MUTEX_ADAPTIVE_NP);
    for (size_t i = 0; i < ARRAY_SIZE(interner->shards); i++)
        pthread_mutex_init(&interner->shards[i].lock, &spin_briefly);
    return interner;
}

void interner_destroy(struct interner *interner) {
    if (!interner)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(interner->shards); i++) {
        free(interner->shards[i].slots);
        arena_deinit(&interner->shards[i].items);
    }
    for (size_t page = 0; page < PAGE_COUNT && interner->pages[page]; page++)
        free(interner->pages[page]);
    free(interner->pages);
    free(interner);
}

static struct item *item_of(const struct interner *interner, uint32_t id) {
    return atomic_load_explicit(&interner->pages[id >> PAGE_BITS],
                                memory_order_acquire)[id % PAGE_ITEMS];
}

static void publish(struct interner *interner, struct item *item) {
    _Atomic(struct item **) *page = &interner->pages[item->id >> PAGE_BITS];
    if (!atomic_load(page)) {
        struct item **absent = nullptr;
        struct item **fresh = allocate_zeroed(PAGE_ITEMS, sizeof *fresh);
        if (!atomic_compare_exchange_strong(page, &absent, fresh))
            free(fresh);
    }
    atomic_load(page)[item->id % PAGE_ITEMS] = item;
}

static void grow(struct shard *shard) {
    size_t capacity = max_u64(16, shard->capacity * 2);
    struct slot *slots = allocate_table(capacity, sizeof *slots);
    for (size_t i = 0; i < shard->capacity; i++) {
        if (!shard->slots[i].item)
            continue;
        size_t index = shard->slots[i].hash & (capacity - 1);
        while (slots[index].item)
            index = (index + 1) & (capacity - 1);
        slots[index] = shard->slots[i];
    }
    free(shard->slots);
    shard->slots = slots;
    shard->capacity = capacity;
}

static struct slot *probe(struct shard *shard, uint64_t hash, const void *key, size_t size) {
    for (size_t index = hash;; index++) {
        struct slot *slot = &shard->slots[index & (shard->capacity - 1)];
        if (!slot->item || (slot->hash == hash && slot->item->size == size &&
                            memcmp(slot->item->key, key, size) == 0))
            return slot;
    }
}

uint32_t intern(struct interner *interner, const void *key, size_t size, bool *is_new) {
    if (!size)
        key = "";
    uint64_t hash = hash_bytes(key, size);
    struct shard *shard = &interner->shards[hash >> (64 - SHARD_BITS)];
    pthread_mutex_lock(&shard->lock);
    if (shard->count * 4 >= shard->capacity * 3)
        grow(shard);
    struct slot *slot = probe(shard, hash, key, size);
    struct item *item = slot->item;
    if (is_new)
        *is_new = !item;
    if (!item) {
        uint8_t *payload =
            arena_allocate(&shard->items, interner->payload_size + sizeof(struct item) + size + 1);
        item = (struct item *)(payload + interner->payload_size);
        item->id = atomic_fetch_add_explicit(&interner->count, 1, memory_order_relaxed);
        item->size = (uint32_t)size;
        memcpy(item->key, key, size);
        publish(interner, item);
        *slot = (struct slot){hash, item};
        shard->count++;
    }
    pthread_mutex_unlock(&shard->lock);
    return item->id;
}

struct span interned_key(const struct interner *interner, uint32_t id) {
    const struct item *item = item_of(interner, id);
    return (struct span){item->key, item->size};
}

void *interned_payload(const struct interner *interner, uint32_t id) {
    return (uint8_t *)item_of(interner, id) - interner->payload_size;
}

uint32_t interner_count(const struct interner *interner) {
    return atomic_load(&interner->count);
}

uint32_t intern_string(struct interner *interner, const char *text) {
    return intern(interner, text, strlen(text), nullptr);
}

const char *interned_string(const struct interner *interner, uint32_t id) {
    return (const char *)item_of(interner, id)->key;
}
