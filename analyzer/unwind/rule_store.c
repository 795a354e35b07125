#include "analyzer/unwind/rule_store.h"

#include "analyzer/symbols/binary_elf.h"
#include "analyzer/symbols/once.h"
#include "analyzer/unwind/jit_rule.h"
#include "src/intern.h"

#define FIRST_CAPACITY 64

// The rule is written last, and neither field changes after that.
struct slot {
    uint64_t key;
    _Atomic(const struct rule *) rule;
};

struct table {
    struct table *smaller; // Kept, because another thread may still be searching it.
    size_t capacity;
    struct slot slots[];
};

struct binary_rules {
    _Atomic(struct table *) table;
    struct once opened;
    struct unwind_tables *tables;
    pthread_mutex_t lock; // For adding to the table.
    size_t count;
};

struct rule_store {
    struct interner *distinct_rules;
    uint32_t count;
    struct binary_rules binaries[];
};

struct rule_store *rule_store_create(const struct binaries *binaries) {
    uint32_t count = binaries_count(binaries);
    struct rule_store *store = allocate_zeroed(1, sizeof *store + count * sizeof *store->binaries);
    store->distinct_rules = interner_create(0);
    store->count = count;
    for (uint32_t i = 0; i < count; i++)
        store->binaries[i].lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    return store;
}

void rule_store_destroy(struct rule_store *store) {
    if (!store)
        return;
    for (uint32_t i = 0; i < store->count; i++) {
        for (struct table *table = store->binaries[i].table, *smaller; table; table = smaller) {
            smaller = table->smaller;
            free(table);
        }
        unwind_tables_destroy(store->binaries[i].tables);
    }
    interner_destroy(store->distinct_rules);
    free(store);
}

static const struct rule *search(struct binary_rules *rules, uint64_t key) {
    struct table *table = atomic_load_explicit(&rules->table, memory_order_acquire);
    for (size_t index = hash_u64(key); table; index++) {
        struct slot *slot = &table->slots[index & (table->capacity - 1)];
        const struct rule *rule = atomic_load_explicit(&slot->rule, memory_order_acquire);
        if (!rule || slot->key == key)
            return rule;
    }
    return nullptr;
}

static void insert(struct table *table, uint64_t key, const struct rule *rule) {
    size_t index = hash_u64(key) & (table->capacity - 1);
    while (table->slots[index].rule)
        index = (index + 1) & (table->capacity - 1);
    table->slots[index].key = key;
    atomic_store_explicit(&table->slots[index].rule, rule, memory_order_release);
}

static struct table *grown(struct table *old) {
    size_t capacity = old ? old->capacity * 2 : FIRST_CAPACITY;
    struct table *table = allocate_zeroed(1, sizeof *table + capacity * sizeof *table->slots);
    table->smaller = old;
    table->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++)
        if (old->slots[i].rule)
            insert(table, old->slots[i].key, old->slots[i].rule);
    return table;
}

// Another thread may have added it meanwhile, and then added the same.
static void add(struct binary_rules *rules, uint64_t key, const struct rule *rule) {
    pthread_mutex_lock(&rules->lock);
    if (!rules->table || rules->count * 2 >= rules->table->capacity)
        rules->table = grown(rules->table);
    insert(rules->table, key, rule);
    rules->count++;
    pthread_mutex_unlock(&rules->lock);
}

void rule_reader_deinit(struct rule_reader *reader) {
    vector_for_each (table_reader, &reader->by_binary)
        table_reader_deinit(table_reader);
    vector_deinit(&reader->by_binary);
    buffer_deinit(&reader->rule);
}

const struct rule *rule_store_find(struct rule_store *store, struct rule_reader *reader,
                                   const struct machine *machine, struct binary *binary,
                                   uint64_t offset) {
    if (binary_is_jit(binary))
        return jit_rule(machine, binary, offset);
    uint32_t number = binary_number(binary);
    struct binary_rules *rules = &store->binaries[number];
    // One trace can hold processes of both word sizes.
    uint64_t key = offset << 1 | (machine->word_size == 4);
    const struct rule *rule = search(rules, key);
    if (rule)
        return rule;
    if (once_begin(&rules->opened)) {
        rules->tables = unwind_tables_create(binary);
        once_end(&rules->opened);
    }
    vector_cover(&reader->by_binary, number);
    unwind_tables_read(rules->tables, &reader->by_binary.items[number], machine, offset,
                       &reader->rule);
    uint32_t id = intern(store->distinct_rules, reader->rule.bytes, reader->rule.size, nullptr);
    rule = (const struct rule *)interned_key(store->distinct_rules, id).bytes;
    add(rules, key, rule);
    return rule;
}
