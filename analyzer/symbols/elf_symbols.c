#include "analyzer/symbols/elf_symbols.h"

#include "src/parse.h"

static size_t entry_size(const struct elf_image *image) {
    return image->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static bool tag_points_at_table(uint64_t tag) {
    return tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH || tag == DT_VERSYM ||
           tag == DT_VERDEF || tag == DT_VERNEED || tag == DT_RELA || tag == DT_REL;
}

static uint64_t dynamic_value(const struct elf_image *image, struct span dynamic, uint64_t wanted) {
    for (struct cursor entries = elf_image_cursor(image, dynamic); entries.left;) {
        uint64_t tag = elf_image_word(image, &entries);
        uint64_t value = elf_image_word(image, &entries);
        if (tag == wanted)
            return value;
    }
    return 0;
}

// Nothing states the table's size, but linkers put another of the loader's tables right after it.
static struct elf_symbols symbols_of_dynamic(const struct elf_image *image, struct span dynamic) {
    uint64_t vaddr = dynamic_value(image, dynamic, DT_SYMTAB);
    struct elf_symbols symbols = {
        elf_image_loaded_at(image, vaddr),
        elf_image_loaded_at(image, dynamic_value(image, dynamic, DT_STRTAB))};
    symbols.names.size = min_u64(symbols.names.size, dynamic_value(image, dynamic, DT_STRSZ));
    for (struct cursor entries = elf_image_cursor(image, dynamic); entries.left;) {
        uint64_t tag = elf_image_word(image, &entries);
        uint64_t value = elf_image_word(image, &entries);
        if (tag_points_at_table(tag) && value > vaddr)
            symbols.entries.size = min_u64(symbols.entries.size, value - vaddr);
    }
    return symbols;
}

struct elf_symbols elf_symbols_of(const struct elf_image *image, uint32_t type) {
    const struct elf_section *section = elf_image_section_of_type(image, type);
    if (section && section->header.sh_link < image->sections.count)
        return (struct elf_symbols){section->contents,
                                    image->sections.items[section->header.sh_link].contents};
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_DYNAMIC && type == SHT_DYNSYM && image->sections.count <= 1)
            return symbols_of_dynamic(image,
                                      elf_image_part(image, segment->p_offset, segment->p_filesz));
    return (struct elf_symbols){};
}

const char *elf_symbols_name(const struct elf_image *image, struct elf_symbols symbols,
                             uint64_t index) {
    struct cursor entries = elf_image_cursor(image, symbols.entries);
    cursor_take_array(&entries, index, entry_size(image));
    return string_table_at(symbols.names, cursor_u32(&entries));
}

static GElf_Sym read_symbol(const struct elf_image *image, struct cursor *entries) {
    GElf_Sym symbol = {.st_name = cursor_u32(entries)};
    if (!image->is_64_bit) {
        symbol.st_value = cursor_u32(entries);
        symbol.st_size = cursor_u32(entries);
    }
    symbol.st_info = cursor_u8(entries);
    symbol.st_other = cursor_u8(entries);
    symbol.st_shndx = cursor_u16(entries);
    if (image->is_64_bit) {
        symbol.st_value = cursor_u64(entries);
        symbol.st_size = cursor_u64(entries);
    }
    return symbol;
}

// Where a section's code is. `end` is 0 if it has none.
struct code_section {
    uint64_t base; // Added to its symbols' values.
    uint64_t end;
};

// The kernel lays out the code sections of a module one after another, in the file's order.
static struct code_section *place_sections(const struct elf_image *image) {
    struct code_section *placed = allocate_zeroed(image->sections.count, sizeof *placed);
    uint64_t module_end = 0;
    for (size_t i = 0; i < image->sections.count; i++) {
        const struct elf_section *section = &image->sections.items[i];
        if (!(section->header.sh_flags & SHF_EXECINSTR))
            continue;
        if (image->header.e_type != ET_REL) {
            placed[i].end = section->header.sh_addr + section->header.sh_size;
        } else if (!has_prefix(section->name, ".init")) {
            uint64_t alignment = max_u64(1, section->header.sh_addralign);
            placed[i].base = module_end + -module_end % alignment;
            placed[i].end = module_end = placed[i].base + section->header.sh_size;
        }
    }
    return placed;
}

static bool is_function(const GElf_Sym *symbol) {
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
           GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

// Assembly often leaves out a function's type. But "$x" and its like only mark instruction sets,
// and hidden labels only mark ranges for build notes.
static bool is_label(const GElf_Sym *symbol, struct span names) {
    if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT)
        return true;
    if (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE)
        return false;
    const char *name = string_table_at(names, symbol->st_name);
    return *name != '$' && *name != '.' &&
           (symbol->st_size || GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN);
}

static unsigned flags_for(const GElf_Sym *symbol) {
    return (symbol->st_size ? SYMBOL_SIZED : 0) |
           (GELF_ST_BIND(symbol->st_info) != STB_WEAK ? SYMBOL_STRONG : 0) |
           (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL ? SYMBOL_GLOBAL : 0);
}

void elf_symbols_load(const struct elf_image *image, struct elf_symbols symbols,
                      struct symbol_table *table) {
    AUTO_FREE struct code_section *sections = place_sections(image);
    size_t count = symbols.entries.size / entry_size(image);
    table->names = symbols.names;
    vector_reserve(&table->symbols, count);
    struct cursor entries = elf_image_cursor(image, symbols.entries);
    for (size_t i = 0; i < count; i++) {
        GElf_Sym symbol = read_symbol(image, &entries);
        if (!symbol.st_name || symbol.st_shndx == SHN_UNDEF)
            continue;
        struct code_section section = {};
        if (symbol.st_shndx < image->sections.count)
            section = sections[symbol.st_shndx];
        else if (image->sections.count <= 1 && is_function(&symbol))
            section.end = symbol.st_value + symbol.st_size;
        uint64_t vaddr = section.base + symbol.st_value;
        if (vaddr >= section.end || !(is_function(&symbol) || is_label(&symbol, symbols.names)))
            continue;
        if (image->header.e_machine == EM_ARM)
            vaddr &= ~UINT64_C(1); // The bit marks Thumb code.
        symbol_table_add(table, vaddr, symbol.st_size ? symbol.st_size : section.end - vaddr,
                         symbol.st_name, flags_for(&symbol));
    }
    symbol_table_finish(table);
}
