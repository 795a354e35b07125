#include "analyzer/source/unit_finder.h"

#include <dwarf.h>

static uint32_t number_of(struct unit_finder *finder, Dwarf_Off offset) {
    if (!map_get(&finder->by_offset, offset)) {
        vector_push(&finder->offsets, offset);
        map_set(&finder->by_offset, offset, finder->offsets.count);
    }
    return (uint32_t)map_get(&finder->by_offset, offset) - 1;
}

void unit_finder_init(struct unit_finder *finder, Dwarf *dwarf) {
    *finder = (struct unit_finder){dwarf};
    Dwarf_Aranges *ranges;
    size_t count;
    if (dwarf_getaranges(dwarf, &ranges, &count))
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &offset) == 0)
            range_table_add_one(&finder->announced, start, start + size, number_of(finder, offset));
    }
    range_table_index(&finder->announced);
}

void unit_finder_deinit(struct unit_finder *finder) {
    vector_deinit(&finder->announced);
    vector_deinit(&finder->listed);
    vector_deinit(&finder->offsets);
    map_deinit(&finder->by_offset);
}

static void list_units(struct unit_finder *finder) {
    finder->has_listed = true;
    Dwarf_Die root;
    uint8_t type;
    for (Dwarf_CU *unit = nullptr;
         dwarf_get_units(finder->dwarf, unit, &unit, nullptr, &type, &root, nullptr) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            range_table_add(&finder->listed, &root, number_of(finder, dwarf_dieoffset(&root)));
    range_table_index(&finder->listed);
}

// .debug_aranges is far quicker to read, but clang leaves it out, so it may cover only a part.
uint32_t unit_finder_find(struct unit_finder *finder, uint64_t vaddr) {
    uint32_t unit = range_table_find(&finder->announced, vaddr);
    if (unit != NO_OWNER)
        return unit;
    if (!finder->has_listed)
        list_units(finder);
    return range_table_find(&finder->listed, vaddr);
}

bool unit_finder_root(const struct unit_finder *finder, uint32_t unit, Dwarf_Die *root) {
    return dwarf_offdie(finder->dwarf, finder->offsets.items[unit], root);
}
