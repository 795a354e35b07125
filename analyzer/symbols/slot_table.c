#include "analyzer/symbols/slot_table.h"

#include "analyzer/symbols/elf_symbols.h"
#include "src/map.h"

// Linkers write two. Any number of them might overlap, and so multiply the work.
#define MAX_RELOCATION_SECTIONS 8

struct slot_table {
    VECTOR(struct slot) slots;
    struct map by_vaddr; // One more than an index.
};

static void add_slots(struct slot_table *table, const struct elf_image *image,
                      const struct elf_section *relocations) {
    const struct elf_section *got = elf_image_section(image, ".got");
    const struct elf_section *lazy_got = elf_image_section(image, ".got.plt");
    struct elf_symbols imports = elf_symbols_of(image, SHT_DYNSYM);
    struct cursor entries = elf_image_cursor(image, relocations->contents);
    for (struct elf_relocation entry;
         elf_image_next_relocation(image, relocations, &entries, &entry);) {
        if (!elf_section_holds(got, entry.slot_vaddr) &&
            !elf_section_holds(lazy_got, entry.slot_vaddr))
            continue;
        vector_push(&table->slots,
                    entry.symbol ? (struct slot){elf_symbols_name(image, imports, entry.symbol)}
                                 : (struct slot){.vaddr = entry.addend});
        map_set(&table->by_vaddr, entry.slot_vaddr, table->slots.count);
    }
}

struct slot_table *slot_table_create(const struct elf_image *image) {
    struct slot_table *table = allocate_zeroed(1, sizeof *table);
    size_t sections = 0;
    vector_for_each (section, &image->sections)
        if (elf_section_is_dynamic_relocations(section) && sections++ < MAX_RELOCATION_SECTIONS)
            add_slots(table, image, section);
    return table;
}

void slot_table_destroy(struct slot_table *table) {
    if (!table)
        return;
    vector_deinit(&table->slots);
    map_deinit(&table->by_vaddr);
    free(table);
}

const struct slot *slot_table_find(const struct slot_table *table, uint64_t slot_vaddr) {
    uint64_t found = map_get(&table->by_vaddr, slot_vaddr);
    return found ? &table->slots.items[found - 1] : nullptr;
}
