// The headers of an ELF file in memory, read once. Unlike a libelf handle, threads may share it.
#pragma once

#include <gelf.h>

#include "formats/function_bounds.h"
#include "formats/sideband.h"

struct elf_section {
    GElf_Shdr header;
    const char *name;
    struct span contents; // Empty if the file does not hold them.
};

struct elf_image {
    struct span bytes; // The caller's.
    GElf_Ehdr header;
    bool is_64_bit;
    bool swapped;
    VECTOR(GElf_Phdr) segments;
    VECTOR(struct elf_section) sections;
    struct build_id build_id;
};

// False if the bytes are not an ELF file.
[[nodiscard]] bool elf_image_init(struct elf_image *image, struct span bytes);
void elf_image_deinit(struct elf_image *image);

// These give the first such section that has contents, or NULL.
const struct elf_section *elf_image_section(const struct elf_image *image, const char *name);
const struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type);
// The section with the Go runtime's table of functions somewhere in it.
const struct elf_section *elf_image_go_section(const struct elf_image *image);

// Empty if the file is too short.
struct span elf_image_part(const struct elf_image *image, uint64_t offset, uint64_t size);
// What a segment holds from this address on. Only for files with their original layout.
struct span elf_image_loaded_at(const struct elf_image *image, uint64_t vaddr);
struct eh_frame elf_image_eh_frame(const struct elf_image *image);

static inline bool elf_section_holds(const struct elf_section *section, uint64_t vaddr) {
    return section && vaddr - section->header.sh_addr < section->header.sh_size;
}

static inline bool elf_section_is_plt(const struct elf_section *section) {
    return strncmp(section->name, ".plt", 4) == 0 || strcmp(section->name, ".iplt") == 0;
}

static inline bool elf_section_is_dynamic_relocations(const struct elf_section *section) {
    return (section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
           section->header.sh_flags & SHF_ALLOC;
}

static inline struct cursor elf_image_cursor(const struct elf_image *image, struct span bytes) {
    return (struct cursor){.next = bytes.bytes, .left = bytes.size, .swapped = image->swapped};
}

// A number of the size of an address.
static inline uint64_t elf_image_word(const struct elf_image *image, struct cursor *cursor) {
    return image->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

struct elf_relocation {
    uint64_t slot_vaddr;
    uint64_t symbol;
    uint64_t addend;
};

// `entries` goes over the contents of `section`. False at their end.
static inline bool elf_image_next_relocation(const struct elf_image *image,
                                             const struct elf_section *section,
                                             struct cursor *entries,
                                             struct elf_relocation *relocation) {
    relocation->slot_vaddr = elf_image_word(image, entries);
    relocation->symbol = elf_image_word(image, entries) >> (image->is_64_bit ? 32 : 8);
    relocation->addend = section->header.sh_type == SHT_RELA ? elf_image_word(image, entries) : 0;
    return !entries->overrun;
}

// Looks through notes such as those of a PT_NOTE segment. Leaves `id` alone if it is not there.
void find_build_id_note(struct cursor notes, struct build_id *id);
// The string at `offset` in a table of strings, or "".
const char *string_table_at(struct span strings, uint64_t offset);
