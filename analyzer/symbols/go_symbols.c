#include "analyzer/symbols/go_symbols.h"

#include "analyzer/symbols/elf_symbols.h"

// The first word of the table, by the release that introduced each layout.
#define GO_1_2 0xfffffffbu
#define GO_1_16 0xfffffffau
#define GO_1_18 0xfffffff0u
#define GO_1_20 0xfffffff1u

struct go_table {
    uint64_t count;
    bool relative; // Addresses are 32-bit offsets from `text_vaddr`.
    uint64_t text_vaddr;
    struct span names;
    struct span index; // An address and an offset for each function, then the last one's end.
    struct span functions;
};

static struct span from_offset(struct span bytes, uint64_t offset) {
    struct cursor cursor = cursor_over(bytes);
    cursor_take(&cursor, offset);
    return cursor_take(&cursor, cursor.left);
}

// The header lacks the address if the loader fills it in. Only where no C code was linked in is it
// the start of .text.
static uint64_t start_of_pure_go_text(const struct elf_image *image) {
    uint64_t vaddr = 0;
    vector_for_each (section, &image->sections) {
        if (strcmp(section->name, ".init") == 0)
            return 0;
        if (strcmp(section->name, ".text") == 0)
            vaddr = section->header.sh_addr;
    }
    return vaddr;
}

static bool read_header(const struct elf_image *image, struct span bytes, struct go_table *table) {
    struct cursor header = elf_image_cursor(image, bytes);
    uint32_t magic = cursor_u32(&header);
    *table = (struct go_table){.relative = magic == GO_1_18 || magic == GO_1_20};
    if ((!table->relative && magic != GO_1_16 && magic != GO_1_2) || cursor_u16(&header))
        return false;
    uint8_t instruction_size = cursor_u8(&header);
    if (!instruction_size || instruction_size > 4 ||
        cursor_u8(&header) != (image->is_64_bit ? 8 : 4))
        return false;
    table->count = elf_image_word(image, &header);
    if (magic == GO_1_2) {
        table->names = table->functions = bytes;
        table->index = cursor_take(&header, header.left);
        return true;
    }
    elf_image_word(image, &header); // The number of source files.
    table->text_vaddr = table->relative ? elf_image_word(image, &header) : 0;
    table->names = from_offset(bytes, elf_image_word(image, &header));
    for (int unused_table = 0; unused_table < 3; unused_table++)
        elf_image_word(image, &header);
    table->index = table->functions = from_offset(bytes, elf_image_word(image, &header));
    return table->index.size;
}

static uint64_t read_field(const struct elf_image *image, const struct go_table *table,
                           struct cursor *cursor) {
    return table->relative ? cursor_u32(cursor) : elf_image_word(image, cursor);
}

static void add_functions(const struct elf_image *image, const struct go_table *go,
                          struct symbol_table *table) {
    struct cursor index = elf_image_cursor(image, go->index);
    uint64_t start = read_field(image, go, &index);
    for (uint64_t i = 0; i < go->count; i++) {
        struct cursor function =
            elf_image_cursor(image, from_offset(go->functions, read_field(image, go, &index)));
        uint64_t end = read_field(image, go, &index);
        if (index.overrun || read_field(image, go, &function) != start || end < start)
            break;
        symbol_table_add(table, go->text_vaddr + start, end - start, cursor_u32(&function),
                         SYMBOL_SIZED);
        start = end;
    }
    table->names = go->names;
    while (table->names.size && table->names.bytes[table->names.size - 1])
        table->names.size--;
}

// With C code linked in, the runtime exports this function, which is in its own table too.
static uint64_t start_of_mixed_text(const struct elf_image *image, const struct go_table *go) {
    CLEANUP(symbol_table_deinit) struct symbol_table from_zero = {};
    CLEANUP(symbol_table_deinit) struct symbol_table exported = {};
    add_functions(image, go, &from_zero);
    symbol_table_finish(&from_zero);
    elf_symbols_load(image, elf_symbols_of(image, SHT_DYNSYM), &exported);
    uint64_t distance, vaddr;
    bool found = symbol_table_find_name(&from_zero, "crosscall2", &distance) &&
                 symbol_table_find_name(&exported, "crosscall2", &vaddr);
    return found ? vaddr - distance : 0;
}

void go_symbols_load(const struct elf_image *image, struct symbol_table *table) {
    const struct elf_section *section = elf_image_go_section(image);
    struct go_table go;
    for (size_t offset = 0; section && offset < section->contents.size; offset += 4) {
        if (!read_header(image, from_offset(section->contents, offset), &go))
            continue;
        if (go.relative && !go.text_vaddr)
            go.text_vaddr = start_of_pure_go_text(image);
        if (go.relative && !go.text_vaddr)
            go.text_vaddr = start_of_mixed_text(image, &go);
        if (!go.relative || go.text_vaddr)
            add_functions(image, &go, table);
        break;
    }
    symbol_table_finish(table);
}
