#include "analyzer/source/debug_info.h"

#include <dwarf.h>

#include "analyzer/source/alt_file.h"
#include "analyzer/source/inline_names.h"
#include "analyzer/source/scopes.h"
#include "analyzer/source/unit_finder.h"
#include "src/parse.h"

struct unit {
    Dwarf_Die root; // Of a split unit, the skeleton.
    bool is_read;
    struct scopes scopes;
    Dwarf_Files *files;
    const char *folder;         // The compiler's; may be NULL.
    VECTOR(const char *) paths; // By file number; NULL until one is needed.
};

struct debug_info {
    struct dwarf_file file;
    struct dwarf_file alt;
    bool names_are_usable;
    struct unit_finder finder;
    VECTOR(struct unit) units; // By the finder's numbers.
    struct inline_names names;
    struct arena results;
};

struct debug_info *debug_info_create(struct binary *binary, unsigned workers) {
    struct elf_file source;
    if (!binary_open_elf(binary, ELF_FOR_DEBUG_INFO, &source))
        return nullptr;
    struct debug_info *info = allocate_zeroed(1, sizeof *info);
    dwarf_file_init(&info->file, source);
    if (!dwarf_file_load(&info->file, DWARF_SOURCE, workers)) {
        debug_info_destroy(info);
        return nullptr;
    }
    info->names.binary = binary;
    info->names_are_usable = alt_file_attach(&info->file, &info->alt, workers);
    dwarf_file_release_descriptor(&info->file);
    unit_finder_init(&info->finder, info->file.dwarf);
    return info;
}

void debug_info_destroy(struct debug_info *info) {
    if (!info)
        return;
    vector_for_each (unit, &info->units) {
        scopes_deinit(&unit->scopes);
        vector_deinit(&unit->paths);
    }
    vector_deinit(&info->units);
    unit_finder_deinit(&info->finder);
    inline_names_deinit(&info->names);
    arena_deinit(&info->results);
    dwarf_file_deinit(&info->file);
    dwarf_file_deinit(&info->alt);
    free(info);
}

static void read_unit(const struct debug_info *info, struct unit *unit) {
    unit->is_read = true;
    Dwarf_Attribute attribute;
    unit->folder = dwarf_formstring(dwarf_attr(&unit->root, DW_AT_comp_dir, &attribute));
    if (dwarf_getsrcfiles(&unit->root, &unit->files, nullptr))
        unit->files = nullptr;
    Dwarf_Die split = {};
    if (info->names_are_usable &&
        !dwarf_cu_info(unit->root.cu, nullptr, nullptr, nullptr, &split, 0, 0, 0))
        scopes_init(&unit->scopes, split.addr ? &split : &unit->root);
}

static const char *path_of(struct debug_info *info, struct unit *unit, size_t number) {
    const char *name = dwarf_filesrc(unit->files, number, nullptr, nullptr);
    if (!name || name[0] == '/' || !unit->folder || has_prefix(name, unit->folder))
        return name;
    vector_cover(&unit->paths, number);
    if (!unit->paths.items[number])
        unit->paths.items[number] = arena_format(&info->results, "%s/%s", unit->folder, name);
    return unit->paths.items[number];
}

static struct source_frame place_of_code(struct debug_info *info, struct unit *unit,
                                         uint64_t vaddr) {
    Dwarf_Line *row = dwarf_getsrc_die(&unit->root, vaddr);
    Dwarf_Files *files;
    size_t file;
    int line;
    if (!row || dwarf_line_file(row, &files, &file) || dwarf_lineno(row, &line))
        return (struct source_frame){};
    return (struct source_frame){nullptr, path_of(info, unit, file), (uint32_t)line};
}

static struct source_frame place_of_call(struct debug_info *info, struct unit *unit,
                                         Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line))
        return (struct source_frame){};
    return (struct source_frame){nullptr, path_of(info, unit, file), (uint32_t)line};
}

// Minimal debug information does not tell whose operator it is. Its file is the next best thing.
static const char *name_of_call(struct debug_info *info, Dwarf_Die *call, const char *file) {
    const char *name = inline_name(&info->names, call);
    if (!has_prefix(name, "operator()"))
        return name;
    return arena_format(&info->results, "{%s}::%s", file ? basename(file) : "unnamed", name);
}

static size_t count_inlined(const struct scopes *scopes, uint32_t scope) {
    size_t count = 0;
    while (scope != NO_OWNER && (scope = scopes->list.items[scope].caller) != NO_OWNER)
        count++;
    return count;
}

size_t debug_info_find(struct debug_info *info, uint64_t vaddr,
                       const struct source_frame **frames) {
    uint32_t number = unit_finder_find(&info->finder, vaddr);
    if (number == NO_OWNER)
        return 0;
    vector_cover(&info->units, number);
    struct unit *unit = &info->units.items[number];
    if (!unit->is_read) {
        if (!unit_finder_root(&info->finder, number, &unit->root))
            return 0;
        read_unit(info, unit);
    }
    uint32_t scope = range_table_find(&unit->scopes.ranges, vaddr);
    size_t inlined = count_inlined(&unit->scopes, scope);
    struct source_frame *found = arena_allocate(&info->results, (inlined + 1) * sizeof *found);
    found[0] = place_of_code(info, unit, vaddr);
    for (size_t i = 0; i < inlined; i++, scope = unit->scopes.list.items[scope].caller) {
        Dwarf_Die call = scope_entry(&unit->scopes, scope);
        found[i].function = name_of_call(info, &call, found[i].file);
        found[i + 1] = place_of_call(info, unit, &call);
    }
    *frames = found;
    return inlined || found[0].file ? inlined + 1 : 0;
}
