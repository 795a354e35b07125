#include "formats/elf_image.h"

#define NOTE_ALIGNMENT 4
// A build id is among a file's first notes. The limit keeps overlapping sections cheap.
#define NOTES_SEARCHED (4 * KIB)

static struct span take_padded(struct cursor *notes, uint32_t size) {
    struct span taken = cursor_take(notes, size);
    cursor_take(notes, min_u64(notes->left, -size % NOTE_ALIGNMENT));
    return taken;
}

void find_build_id_note(struct cursor notes, struct build_id *id) {
    notes.left = min_u64(notes.left, NOTES_SEARCHED);
    while (notes.left && !id->size) {
        uint32_t name_size = cursor_u32(&notes);
        uint32_t value_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        struct span name = take_padded(&notes, name_size);
        struct span value = take_padded(&notes, value_size);
        if (type == NT_GNU_BUILD_ID && value.size && name.size == sizeof "GNU" &&
            memcmp(name.bytes, "GNU", name.size) == 0) {
            id->size = (uint8_t)min_u64(value.size, MAX_BUILD_ID_SIZE);
            memcpy(id->bytes, value.bytes, id->size);
        }
    }
}

const char *string_table_at(struct span strings, uint64_t offset) {
    bool sound = offset < strings.size && !strings.bytes[strings.size - 1];
    return sound ? (const char *)strings.bytes + offset : "";
}

struct span elf_image_part(const struct elf_image *image, uint64_t offset, uint64_t size) {
    struct cursor file = cursor_over(image->bytes);
    cursor_take(&file, offset);
    return cursor_take(&file, size);
}

static void read_sections(struct elf_image *image, Elf *elf) {
    struct elf_section section = {.name = ""};
    for (size_t i = 0; gelf_getshdr(elf_getscn(elf, i), &section.header); i++) {
        bool has_contents = i && section.header.sh_type != SHT_NOBITS;
        section.contents = elf_image_part(image, section.header.sh_offset,
                                          has_contents ? section.header.sh_size : 0);
        vector_push(&image->sections, section);
    }
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0 || names >= image->sections.count)
        return;
    vector_for_each (each, &image->sections)
        each->name = string_table_at(image->sections.items[names].contents, each->header.sh_name);
}

static void read_build_id(struct elf_image *image) {
    vector_for_each (section, &image->sections)
        if (section->header.sh_type == SHT_NOTE)
            find_build_id_note(elf_image_cursor(image, section->contents), &image->build_id);
    vector_for_each (segment, &image->segments) {
        struct span notes = elf_image_part(image, segment->p_offset, segment->p_filesz);
        if (segment->p_type == PT_NOTE && image->sections.count <= 1)
            find_build_id_note(elf_image_cursor(image, notes), &image->build_id);
    }
}

bool elf_image_init(struct elf_image *image, struct span bytes) {
    *image = (struct elf_image){.bytes = bytes};
    if (bytes.size < sizeof image->header || memcmp(bytes.bytes, ELFMAG, SELFMAG) != 0)
        return false;
    Elf *elf = elf_memory((char *)bytes.bytes, bytes.size);
    bool is_elf = gelf_getehdr(elf, &image->header);
    if (is_elf) {
        image->is_64_bit = image->header.e_ident[EI_CLASS] == ELFCLASS64;
        image->swapped = (image->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
        GElf_Phdr segment;
        for (int i = 0; i < image->header.e_phnum && gelf_getphdr(elf, i, &segment); i++)
            vector_push(&image->segments, segment);
        read_sections(image, elf);
        read_build_id(image);
    }
    elf_end(elf);
    return is_elf;
}

void elf_image_deinit(struct elf_image *image) {
    vector_deinit(&image->segments);
    vector_deinit(&image->sections);
}

const struct elf_section *elf_image_section(const struct elf_image *image, const char *name) {
    vector_for_each (section, &image->sections)
        if (section->contents.size && strcmp(section->name, name) == 0)
            return section;
    return nullptr;
}

const struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type) {
    vector_for_each (section, &image->sections)
        if (section->contents.size && section->header.sh_type == type)
            return section;
    return nullptr;
}

const struct elf_section *elf_image_go_section(const struct elf_image *image) {
    const struct elf_section *section = elf_image_section(image, ".gopclntab");
    if (!section)
        section = elf_image_section(image, ".data.rel.ro.gopclntab");
    // A C linker merges the latter into the section whose name it extends.
    if (!section && elf_image_section(image, ".note.go.buildid"))
        section = elf_image_section(image, ".data.rel.ro");
    return section;
}

struct span elf_image_loaded_at(const struct elf_image *image, uint64_t vaddr) {
    vector_for_each (segment, &image->segments) {
        uint64_t within = vaddr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && within < segment->p_filesz)
            return elf_image_part(image, segment->p_offset + within, segment->p_filesz - within);
    }
    return (struct span){};
}

struct eh_frame elf_image_eh_frame(const struct elf_image *image) {
    struct eh_frame frame = {.is_64_bit = image->is_64_bit, .swapped = image->swapped};
    const struct elf_section *entries = elf_image_section(image, ".eh_frame");
    const struct elf_section *index = elf_image_section(image, ".eh_frame_hdr");
    if (entries) {
        frame.entries = entries->contents;
        frame.entries_vaddr = entries->header.sh_addr;
    }
    if (entries && index) {
        frame.index = index->contents;
        frame.index_vaddr = index->header.sh_addr;
    }
    vector_for_each (segment, &image->segments) {
        if (segment->p_type != PT_GNU_EH_FRAME || image->sections.count > 1)
            continue;
        frame.index = elf_image_part(image, segment->p_offset, segment->p_filesz);
        frame.index_vaddr = segment->p_vaddr;
        frame.entries_vaddr = eh_frame_indexed_vaddr(&frame);
        frame.entries = elf_image_loaded_at(image, frame.entries_vaddr);
        break;
    }
    return frame;
}
