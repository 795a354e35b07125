#include "analyzer/symbols/elf_names.h"

#include "analyzer/symbols/elf_symbols.h"
#include "analyzer/symbols/file_search.h"
#include "analyzer/symbols/go_symbols.h"
#include "analyzer/symbols/kernel_code.h"
#include "analyzer/symbols/plt.h"
#include "analyzer/symbols/vdso.h"

#define MAX_PLT_SECTIONS 8

struct elf_names {
    const struct elf_image *image; // The file that was run, or failing that its debug file.
    bool is_vdso;
    segment_vector segments;
    struct symbol_table all;      // From .symtab, MiniDebugInfo or Go's table.
    struct symbol_table exported; // Left empty where `all` has them.
    struct elf_source *mini_debug_info;

    VECTOR(const struct elf_section *) plt_sections;
    struct once plt_loaded;
    struct plt plt;

    struct eh_frame frame;
    struct once bounds_loaded;
    struct slices frame_slices; // Where `frame` has an index,
    bounds_vector bounds;       // and where it has none.
};

static bool is_any(const struct elf_source *) {
    return true;
}

static bool has_symtab(const struct elf_source *source) {
    return elf_image_section_of_type(&source->image, SHT_SYMTAB);
}

static void load_symtab(struct elf_names *names, const struct elf_source *source) {
    if (source)
        elf_symbols_load(&source->image, elf_symbols_of(&source->image, SHT_SYMTAB), &names->all);
}

// What a stripped file has in place of .symtab.
static void load_embedded_symbols(struct elf_names *names) {
    const struct elf_section *packed = elf_image_section(names->image, ".gnu_debugdata");
    if (packed)
        names->mini_debug_info = elf_source_unpack(packed->contents);
    if (names->mini_debug_info)
        load_symtab(names, names->mini_debug_info);
    else
        go_symbols_load(names->image, &names->all);
}

static void load_symbols(struct elf_names *names, struct file_search *search) {
    const struct elf_source *full = file_search_find(search, has_symtab);
    if (!full)
        full = file_search_download(search, has_symtab);
    if (full)
        load_symtab(names, full);
    else
        load_embedded_symbols(names);
    // A .symtab that is shorter than .dynsym was stripped in part.
    struct elf_symbols exported = elf_symbols_of(names->image, SHT_DYNSYM);
    if (!full || elf_symbols_of(&full->image, SHT_SYMTAB).entries.size < exported.entries.size)
        elf_symbols_load(names->image, exported, &names->exported);
}

// The offsets of kernel code are its run-time addresses.
static void place_kernel_code(struct elf_names *names, const struct binary *binary) {
    const struct mapping_record *mapping = &binary->mapping;
    struct segment segment = {mapping->start, 0, mapping->size};
    if (binary->kind == BINARY_KERNEL) {
        uint64_t vaddr;
        if (!symbol_table_find_name(&names->all, kernel_anchor_name(binary), &vaddr))
            return;
        segment.vaddr = mapping->start - (mapping->file_offset - vaddr);
    }
    vector_push(&names->segments, segment);
}

struct elf_names *elf_names_create(const struct binary *binary) {
    bool in_kernel = binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE;
    const struct elf_source *source =
        in_kernel ? nullptr : file_search_find(binary->search, has_original_layout);
    if (!source)
        source = file_search_find(binary->search, is_any);
    if (!source)
        source = file_search_download(binary->search, is_any);
    if (!source)
        return nullptr;
    struct elf_names *names = allocate_zeroed(1, sizeof *names);
    names->image = &source->image;
    load_symbols(names, binary->search);
    if (in_kernel) {
        place_kernel_code(names, binary);
        return names;
    }
    list_segments(source, binary, &names->segments);
    names->is_vdso = binary->kind == BINARY_VDSO;
    names->frame = elf_image_eh_frame(names->image);
    vector_for_each (section, &names->image->sections)
        if (elf_section_is_plt(section) && names->plt_sections.count < MAX_PLT_SECTIONS)
            vector_push(&names->plt_sections, section);
    return names;
}

void elf_names_destroy(struct elf_names *names) {
    if (!names)
        return;
    vector_deinit(&names->segments);
    symbol_table_deinit(&names->all);
    symbol_table_deinit(&names->exported);
    elf_source_destroy(names->mini_debug_info);
    vector_deinit(&names->plt_sections);
    plt_deinit(&names->plt);
    slices_deinit(&names->frame_slices);
    vector_deinit(&names->bounds);
    free(names);
}

const segment_vector *elf_names_segments(const struct elf_names *names) {
    return &names->segments;
}

bool elf_names_are_complete(const struct elf_names *names) {
    return names->all.symbols.count;
}

// In the functions below, a function's offset is a virtual address.

static bool find_stub(struct elf_names *names, uint64_t vaddr, struct function *function) {
    vector_for_each (section, &names->plt_sections) {
        if (!elf_section_holds(*section, vaddr))
            continue;
        if (once_begin(&names->plt_loaded)) {
            plt_init(&names->plt, names->image,
                     elf_names_are_complete(names) ? &names->all : &names->exported);
            once_end(&names->plt_loaded);
        }
        bool sized;
        if (!symbol_table_find(&names->plt.stubs, vaddr, function, &sized))
            *function =
                (struct function){nullptr, (*section)->header.sh_addr, (*section)->header.sh_size};
        return true;
    }
    return false;
}

static void load_bounds(struct elf_names *names) {
    const struct elf_section *list = elf_image_section_of_type(names->image, SHT_FUNCTION_BOUNDS);
    if (eh_frame_indexed_vaddr(&names->frame))
        eh_frame_slice_index(&names->frame, &names->frame_slices);
    else if (list)
        function_bounds_decode(list->contents, &names->bounds);
    else
        eh_frame_list_functions(&names->frame, &names->bounds);
}

// The last function that begins at or before `vaddr`.
static bool find_bounds(struct elf_names *names, uint64_t vaddr, struct keyed *bounds) {
    if (once_begin(&names->bounds_loaded)) {
        load_bounds(names);
        once_end(&names->bounds_loaded);
    }
    if (!names->bounds.count)
        return eh_frame_find_function(&names->frame, &names->frame_slices, vaddr, bounds);
    size_t count = vector_count_up_to(&names->bounds, vaddr);
    if (count)
        *bounds = names->bounds.items[count - 1];
    return count;
}

static bool find_function(struct elf_names *names, uint64_t vaddr, struct function *function) {
    if (find_stub(names, vaddr, function))
        return true;
    bool sized = false;
    bool named = symbol_table_find(&names->all, vaddr, function, &sized);
    struct function exported;
    bool exported_is_sized;
    if (!(named && sized) &&
        symbol_table_find(&names->exported, vaddr, &exported, &exported_is_sized) &&
        (!named || exported.offset >= function->offset)) {
        *function = exported;
        named = true;
        sized = exported_is_sized;
    }
    struct keyed bounds;
    if ((named && sized) || !find_bounds(names, vaddr, &bounds))
        return named;
    // A symbol without a size ends where the unwind tables begin another function.
    if (named && bounds.key <= function->offset)
        return true;
    const char *name =
        names->is_vdso ? vdso_name_of_body(names->image, &names->exported, bounds.key) : nullptr;
    *function = (struct function){name, bounds.key, bounds.value};
    return vaddr - bounds.key < bounds.value;
}

bool elf_names_find(struct elf_names *names, uint64_t offset, struct function *function) {
    const struct segment *segment = segment_at_offset(&names->segments, offset);
    if (!segment || !find_function(names, offset - segment->offset + segment->vaddr, function))
        return false;
    function->offset += segment->offset - segment->vaddr;
    return true;
}
