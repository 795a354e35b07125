#include "analyzer/symbols/plt.h"

#include "analyzer/symbols/elf_symbols.h"
#include "src/map.h"

// Only a file that lies has more.
#define MAX_NAME_BYTES (64 * MIB)

struct stub {
    uint64_t vaddr;
    uint64_t size;
};

struct stubs {
    VECTOR(struct stub) all;
    struct map by_slot; // One more than an index.
};

static void stubs_deinit(struct stubs *stubs) {
    vector_deinit(&stubs->all);
    map_deinit(&stubs->by_slot);
}

static bool skip_bytes(struct cursor *code, const char *bytes) {
    size_t size = strlen(bytes);
    bool found = code->left >= size && memcmp(code->next, bytes, size) == 0;
    if (found)
        cursor_take(code, size);
    return found;
}

// Each decoder returns the slot that the stub at `vaddr` jumps through, or 0 if none begins there.
static uint64_t decode_x86(struct cursor *code, uint64_t vaddr, bool is_64_bit, uint64_t got) {
    const uint8_t *start = code->next;
    skip_bytes(code, is_64_bit ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb"); // endbr
    if (skip_bytes(code, is_64_bit ? "\x41\xbb" : "\xb9"))                 // mov $index
        cursor_u32(code);
    skip_bytes(code, "\xf2"); // bnd
    if (!is_64_bit && skip_bytes(code, "\xff\xa3"))
        return (uint32_t)(got + cursor_u32(code)); // jmp *offset(%ebx)
    if (!skip_bytes(code, "\xff\x25"))
        return 0;
    uint32_t operand = cursor_u32(code);
    return is_64_bit ? vaddr + (uint64_t)(code->next - start) + (uint64_t)(int32_t)operand
                     : operand;
}

static uint64_t decode_aarch64(struct cursor *code, uint64_t vaddr) {
    if (skip_bytes(code, "\x5f\x24\x03\xd5")) // bti c
        vaddr += 4;
    uint32_t adrp = cursor_u32(code);
    uint32_t load = cursor_u32(code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0; // Not adrp x16 and ldr x17, [x16, #offset].
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    uint64_t distance = (uint64_t)((int64_t)(pages << 43) >> 31);
    return (vaddr & ~UINT64_C(0xfff)) + distance + (load >> 10 & 0xfff) * 8;
}

static void find_stubs(const struct elf_image *image, const struct elf_section *section,
                       uint64_t got, struct stubs *stubs) {
    bool is_arm = image->header.e_machine == EM_AARCH64;
    size_t step = is_arm ? 4 : 8;
    size_t longest = is_arm ? 24 : 16;
    size_t first = stubs->all.count;
    for (size_t offset = 0; offset < section->contents.size; offset += step) {
        struct span rest = {section->contents.bytes + offset, section->contents.size - offset};
        struct cursor code = cursor_over_little_endian(rest);
        uint64_t vaddr = section->header.sh_addr + offset;
        uint64_t slot = is_arm ? decode_aarch64(&code, vaddr)
                               : decode_x86(&code, vaddr, image->header.e_machine != EM_386, got);
        if (!slot || code.overrun)
            continue;
        if (stubs->all.count > first) {
            struct stub *previous = vector_last(&stubs->all);
            previous->size = min_u64(previous->size, vaddr - previous->vaddr);
        }
        vector_push(&stubs->all, (struct stub){vaddr, min_u64(longest, rest.size)});
        map_set(&stubs->by_slot, slot, stubs->all.count);
        offset += (rest.size - code.left - 1) / step * step;
    }
}

// What %ebx holds in 32-bit code. The section need not have its contents.
static uint64_t got_vaddr(const struct elf_image *image) {
    uint64_t vaddr = 0;
    vector_for_each (section, &image->sections)
        if (strcmp(section->name, ".got.plt") == 0 || (!vaddr && !strcmp(section->name, ".got")))
            vaddr = section->header.sh_addr;
    return vaddr;
}

static const char *target_name(const struct elf_image *image, struct elf_symbols imports,
                               const struct symbol_table *functions,
                               const struct elf_relocation *relocation) {
    if (relocation->symbol)
        return elf_symbols_name(image, imports, relocation->symbol);
    struct function resolver;
    bool sized;
    return symbol_table_find(functions, relocation->addend, &resolver, &sized) &&
                   resolver.offset == relocation->addend
               ? resolver.name
               : "";
}

// From the end: a large library begins with megabytes of relocations that no stub uses.
static void name_stubs(struct plt *plt, const struct elf_image *image,
                       const struct elf_section *relocations, struct elf_symbols imports,
                       const struct symbol_table *functions, const struct stubs *stubs) {
    size_t size = (image->is_64_bit ? 8 : 4) * (relocations->header.sh_type == SHT_RELA ? 3 : 2);
    for (size_t left = relocations->contents.size / size;
         left && plt->stubs.symbols.count < stubs->all.count && plt->names.size < MAX_NAME_BYTES;) {
        struct cursor entry = elf_image_cursor(
            image, (struct span){relocations->contents.bytes + --left * size, size});
        struct elf_relocation relocation;
        elf_image_next_relocation(image, relocations, &entry, &relocation);
        uint64_t found = map_get(&stubs->by_slot, relocation.slot_vaddr);
        if (!found)
            continue;
        const struct stub *stub = &stubs->all.items[found - 1];
        const char *name = target_name(image, imports, functions, &relocation);
        symbol_table_add(&plt->stubs, stub->vaddr, stub->size, (uint32_t)plt->names.size,
                         SYMBOL_SIZED);
        buffer_append_string(&plt->names, name);
        buffer_append_string(&plt->names, *name ? "@plt" : "");
        buffer_append_char(&plt->names, 0);
    }
}

// Takes the section's size from `budget`, so that sections which overlap cannot multiply the work.
static bool affords(uint64_t *budget, const struct elf_section *section) {
    bool enough = section->contents.size <= *budget;
    *budget -= enough ? section->contents.size : 0;
    return enough;
}

void plt_init(struct plt *plt, const struct elf_image *image,
              const struct symbol_table *functions) {
    *plt = (struct plt){};
    uint16_t machine = image->header.e_machine;
    if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
        return;
    CLEANUP(stubs_deinit) struct stubs stubs = {};
    uint64_t got = got_vaddr(image);
    uint64_t budget = image->bytes.size;
    vector_for_each (section, &image->sections)
        if (elf_section_is_plt(section) && affords(&budget, section))
            find_stubs(image, section, got, &stubs);
    struct elf_symbols imports = elf_symbols_of(image, SHT_DYNSYM);
    for (size_t i = image->sections.count; i--;) {
        const struct elf_section *section = &image->sections.items[i];
        if (elf_section_is_dynamic_relocations(section) && affords(&budget, section))
            name_stubs(plt, image, section, imports, functions, &stubs);
    }
    plt->stubs.names = buffer_span(&plt->names);
    symbol_table_finish(&plt->stubs);
}

void plt_deinit(struct plt *plt) {
    symbol_table_deinit(&plt->stubs);
    buffer_deinit(&plt->names);
}
