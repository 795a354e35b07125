#include "analyzer/symbols/vdso.h"

#define MAX_EXPORTS 64

// Where the code at `vaddr` jumps before it does anything else, or 0.
static uint64_t jump_target(const struct elf_image *image, uint64_t vaddr) {
    const struct elf_section *text = elf_image_section(image, ".text");
    if (!elf_section_holds(text, vaddr))
        return 0;
    struct cursor code = cursor_over_little_endian(text->contents);
    cursor_take(&code, vaddr - text->header.sh_addr);
    struct cursor ahead = code;
    uint32_t first = cursor_u32(&ahead);
    if (first == 0xfa1e0ff3 || first == 0xd503245f) { // endbr64, bti c
        code = ahead;
        vaddr += 4;
    }
    if (image->header.e_machine == EM_AARCH64) {
        uint32_t branch = cursor_u32(&code);
        return branch >> 26 == 5 ? vaddr + (uint64_t)((int32_t)(branch << 6) >> 4) : 0;
    }
    uint8_t opcode = image->header.e_machine == EM_X86_64 ? cursor_u8(&code) : 0;
    if (opcode == 0xeb)
        return vaddr + 2 + (uint64_t)(int8_t)cursor_u8(&code);
    return opcode == 0xe9 ? vaddr + 5 + (uint64_t)(int32_t)cursor_u32(&code) : 0;
}

const char *vdso_name_of_body(const struct elf_image *image, const struct symbol_table *exported,
                              uint64_t vaddr) {
    for (size_t i = 0; i < min_u64(exported->symbols.count, MAX_EXPORTS); i++) {
        uint64_t entry = exported->symbols.items[i].key;
        struct function function;
        bool sized;
        if (jump_target(image, entry) == vaddr &&
            symbol_table_find(exported, entry, &function, &sized))
            return function.name;
    }
    return nullptr;
}
