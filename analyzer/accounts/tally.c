#include "analyzer/accounts/tally.h"

#include "src/hash.h"
#include "src/memory.h"

void tally_deinit(struct tally *tally) {
    free(tally->items);
    *tally = (struct tally){};
}

// The item with this id, or else the free place where it belongs.
static struct tally_item *probe(const struct tally *tally, uint32_t id) {
    size_t place = (hash_u64(id) >> 32) * tally->capacity >> 32;
    while (tally->items[place].ns && tally->items[place].id != id)
        place = place + 1 < tally->capacity ? place + 1 : 0;
    return &tally->items[place];
}

static void grow(struct tally *tally) {
    struct tally grown = {nullptr, tally->capacity + tally->capacity / 2 + 4, tally->count};
    grown.items = allocate_zeroed(grown.capacity, sizeof *grown.items);
    tally_for_each (item, tally)
        *probe(&grown, item->id) = *item;
    free(tally->items);
    *tally = grown;
}

void tally_add(struct tally *tally, uint32_t id, uint64_t ns) {
    if (tally->count + 1 >= tally->capacity - tally->capacity / 8)
        grow(tally);
    struct tally_item *item = probe(tally, id);
    tally->count += !item->ns;
    *item = (struct tally_item){id, item->ns + ns};
}
