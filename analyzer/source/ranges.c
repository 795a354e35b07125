#include "analyzer/source/ranges.h"

#include "src/sort.h"

// Linkers move the ranges of code that they dropped to address 0 or 1, where real code may follow.
#define LOWEST_ADDRESS 2

void range_table_add_one(range_table *table, uint64_t start, uint64_t end, uint32_t owner) {
    if (start >= LOWEST_ADDRESS && start < end)
        vector_push(table, (struct range){start, end, owner});
}

bool range_table_add(range_table *table, Dwarf_Die *entry, uint32_t owner) {
    size_t before = table->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        range_table_add_one(table, start, end, owner);
    return table->count > before;
}

// One more than the index of the last range around `vaddr` among the first `count`; 0 for none.
static size_t last_around(const struct range *ranges, size_t count, uint64_t vaddr) {
    while (count && ranges[count - 1].end <= vaddr)
        count = ranges[count - 1].enclosing;
    return count;
}

void range_table_index(range_table *table) {
    if (!table->count)
        return;
    AUTO_FREE struct keyed *order = reallocate(nullptr, table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++)
        order[i] = (struct keyed){table->items[i].start, i};
    sort_keyed(order, table->count);
    struct range *sorted = reallocate(nullptr, table->count, sizeof *sorted);
    for (size_t i = 0; i < table->count; i++) {
        sorted[i] = table->items[order[i].value];
        sorted[i].enclosing = (uint32_t)last_around(sorted, i, sorted[i].start);
    }
    free(table->items);
    table->items = sorted;
    table->capacity = table->count;
}

uint32_t range_table_find(const range_table *table, uint64_t vaddr) {
    size_t found = last_around(table->items, vector_count_up_to(table, vaddr), vaddr);
    return found ? table->items[found - 1].owner : NO_OWNER;
}
