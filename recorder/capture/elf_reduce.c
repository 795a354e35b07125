#include "recorder/capture/elf_reduce.h"

#include <gelf.h>

#include "formats/function_bounds.h"
#include "src/parse.h"

#define SECTION_ALIGNMENT 8

struct section {
    GElf_Shdr header;
    const char *name;
};

struct reduction {
    Elf *elf;
    GElf_Ehdr header;
    bool is_64_bit;
    struct span file;
    VECTOR(struct section) sections;
    bool has_symtab;
    bool keep_unwind_tables;
    GElf_Shdr got, got_plt;
    struct buffer *out;
};

static void reduction_deinit(struct reduction *reduction) {
    elf_end(reduction->elf);
    vector_deinit(&reduction->sections);
}

// Empty if the file is too short.
static struct span file_part(const struct reduction *reduction, uint64_t offset, uint64_t size) {
    struct cursor file = cursor_over(reduction->file);
    cursor_take(&file, offset);
    return cursor_take(&file, size);
}

static struct span contents_of(const struct reduction *reduction, const GElf_Shdr *header) {
    return file_part(reduction, header->sh_offset,
                     header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
}

// All zeroes if there is none.
static GElf_Shdr section_named(const struct reduction *reduction, const char *name) {
    vector_for_each (section, &reduction->sections)
        if (strcmp(section->name, name) == 0)
            return section->header;
    return (GElf_Shdr){0};
}

static void find_build_id_in(Elf_Data *notes, struct build_id *id) {
    GElf_Nhdr note;
    size_t name, value;
    for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name, &value));) {
        const char *bytes = notes->d_buf;
        if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof "GNU" ||
            memcmp(bytes + name, "GNU", sizeof "GNU") != 0)
            continue;
        id->size = (uint8_t)min_u64(note.n_descsz, MAX_BUILD_ID_SIZE);
        memcpy(id->bytes, bytes + value, id->size);
        return;
    }
}

static void find_build_id(const struct reduction *reduction, struct build_id *id) {
    Elf *elf = reduction->elf;
    for (size_t i = 0; !id->size && i < reduction->sections.count; i++)
        if (reduction->sections.items[i].header.sh_type == SHT_NOTE)
            find_build_id_in(elf_getdata(elf_getscn(elf, i), NULL), id);
    GElf_Phdr segment;
    for (int i = 0; !id->size && !reduction->sections.count && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            find_build_id_in(
                elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_NHDR),
                id);
}

static void list_sections(struct reduction *reduction) {
    size_t names = reduction->header.e_shstrndx;
    struct section section;
    for (size_t i = 0; i < reduction->header.e_shnum &&
                       gelf_getshdr(elf_getscn(reduction->elf, i), &section.header);
         i++) {
        const char *name = elf_strptr(reduction->elf, names, section.header.sh_name);
        section.name = name ? name : "";
        reduction->has_symtab |= section.header.sh_type == SHT_SYMTAB;
        vector_push(&reduction->sections, section);
    }
    reduction->got = section_named(reduction, ".got");
    reduction->got_plt = section_named(reduction, ".got.plt");
}

static bool is_kept_whole(const struct reduction *reduction, const struct section *section) {
    const char *name = section->name;
    switch (section->header.sh_type) {
    case SHT_SYMTAB:
    case SHT_DYNSYM:
    case SHT_STRTAB:
        return true;
    case SHT_NOTE:
        return section->header.sh_flags & SHF_ALLOC || has_prefix(name, ".note.gnu.build-id");
    case SHT_REL:
    case SHT_RELA:
        return section->header.sh_flags & SHF_ALLOC && has_suffix(name, "plt");
    default:
        break;
    }
    if (has_prefix(name, ".eh_frame") || has_suffix(name, "debug_frame"))
        return reduction->keep_unwind_tables;
    if (has_suffix(name, ".gopclntab") || strcmp(name, ".gnu_debugdata") == 0)
        return !reduction->has_symtab;
    return has_prefix(name, ".plt") || strcmp(name, ".iplt") == 0 ||
           strcmp(name, ".gnu_debuglink") == 0;
}

static bool holds(const GElf_Shdr *section, uint64_t vaddr) {
    return vaddr - section->sh_addr < section->sh_size;
}

// Of the dynamic relocations, only the few that fill a slot which a stub may jump through.
static void append_stub_relocations(const struct reduction *reduction, const GElf_Shdr *header) {
    Elf_Type type = header->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;
    size_t size = gelf_fsize(reduction->elf, type, 1, EV_CURRENT);
    struct cursor relocations = cursor_over(contents_of(reduction, header));
    while (relocations.left >= size) {
        struct span relocation = cursor_take(&relocations, size);
        struct cursor fields = cursor_over(relocation);
        uint64_t slot = reduction->is_64_bit ? cursor_u64(&fields) : cursor_u32(&fields);
        uint64_t symbol = reduction->is_64_bit ? ELF64_R_SYM(cursor_u64(&fields))
                                               : ELF32_R_SYM(cursor_u32(&fields));
        if (holds(&reduction->got_plt, slot) || (symbol && holds(&reduction->got, slot)))
            buffer_append(reduction->out, relocation.bytes, size);
    }
}

static uint64_t aligned_end(struct buffer *out) {
    buffer_repeat(out, 0, -out->size % SECTION_ALIGNMENT);
    return out->size;
}

static void reduce_section(const struct reduction *reduction, struct section *section) {
    GElf_Shdr *header = &section->header;
    struct span contents = contents_of(reduction, header);
    uint64_t offset = aligned_end(reduction->out);
    if (contents.size && is_kept_whole(reduction, section)) {
        buffer_append(reduction->out, contents.bytes, contents.size);
    } else if ((header->sh_type == SHT_RELA || header->sh_type == SHT_REL) &&
               header->sh_flags & SHF_ALLOC) {
        append_stub_relocations(reduction, header);
        header->sh_size = reduction->out->size - offset;
    } else {
        header->sh_type = SHT_NOBITS;
        header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    }
    header->sh_offset = offset;
}

// A tenth of the size of the unwind tables that it is made from.
static struct section append_function_bounds(const struct reduction *reduction) {
    GElf_Shdr entries = section_named(reduction, ".eh_frame");
    struct eh_frame frame = {contents_of(reduction, &entries), entries.sh_addr,
                             .is_64_bit = reduction->is_64_bit};
    AUTO_VECTOR bounds_vector functions = {0};
    if (!reduction->keep_unwind_tables)
        eh_frame_list_functions(&frame, &functions);
    uint64_t offset = reduction->out->size;
    function_bounds_encode(&functions, reduction->out);
    return (struct section){{.sh_type = SHT_FUNCTION_BOUNDS,
                             .sh_offset = offset,
                             .sh_size = reduction->out->size - offset,
                             .sh_addralign = 1},
                            ""};
}

static void append_section_header(const struct reduction *reduction, const GElf_Shdr *wide) {
    Elf32_Shdr narrow = {wide->sh_name,
                         wide->sh_type,
                         (uint32_t)wide->sh_flags,
                         (uint32_t)wide->sh_addr,
                         (uint32_t)wide->sh_offset,
                         (uint32_t)wide->sh_size,
                         wide->sh_link,
                         wide->sh_info,
                         (uint32_t)wide->sh_addralign,
                         (uint32_t)wide->sh_entsize};
    if (reduction->is_64_bit)
        buffer_append(reduction->out, wide, sizeof *wide);
    else
        buffer_append(reduction->out, &narrow, sizeof narrow);
}

static void point_header_at_tables(const struct reduction *reduction, uint64_t sections_offset) {
    uint16_t count = (uint16_t)reduction->sections.count;
    if (reduction->is_64_bit) {
        Elf64_Ehdr *header = (Elf64_Ehdr *)reduction->out->bytes;
        header->e_phoff = sizeof *header;
        header->e_shoff = sections_offset;
        header->e_shnum = count;
    } else {
        Elf32_Ehdr *header = (Elf32_Ehdr *)reduction->out->bytes;
        header->e_phoff = sizeof *header;
        header->e_shoff = (uint32_t)sections_offset;
        header->e_shnum = count;
    }
}

static struct error *write_reduced(struct reduction *reduction) {
    Elf *elf = reduction->elf;
    struct span segments =
        file_part(reduction, reduction->header.e_phoff,
                  gelf_fsize(elf, ELF_T_PHDR, reduction->header.e_phnum, EV_CURRENT));
    buffer_append(reduction->out, reduction->file.bytes,
                  gelf_fsize(elf, ELF_T_EHDR, 1, EV_CURRENT));
    buffer_append(reduction->out, segments.bytes, segments.size);
    struct section bounds = append_function_bounds(reduction);
    uint64_t total = 0;
    for (size_t i = 1; i < reduction->sections.count; i++) {
        struct section *section = &reduction->sections.items[i];
        total += contents_of(reduction, &section->header).size;
        if (total > 2 * reduction->file.size)
            return error_create("its sections overlap");
        reduce_section(reduction, section);
    }
    if (bounds.header.sh_size)
        vector_push(&reduction->sections, bounds);
    point_header_at_tables(reduction, aligned_end(reduction->out));
    vector_for_each (section, &reduction->sections)
        append_section_header(reduction, &section->header);
    return NULL;
}

struct error *elf_reduce(int fd, bool keep_unwind_tables, struct buffer *reduced,
                         struct build_id *id) {
    reduced->size = 0;
    *id = (struct build_id){0};
    elf_version(EV_CURRENT);
    CLEANUP(reduction_deinit)
    struct reduction reduction = {.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL),
                                  .keep_unwind_tables = keep_unwind_tables,
                                  .out = reduced};
    if (!gelf_getehdr(reduction.elf, &reduction.header) ||
        !(reduction.file.bytes = (uint8_t *)elf_rawfile(reduction.elf, &reduction.file.size)))
        return error_create("it is not an ELF file");
    if ((reduction.header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN)
        return error_create("it is for a machine of the other byte order");
    reduction.is_64_bit = gelf_getclass(reduction.elf) == ELFCLASS64;
    list_sections(&reduction);
    find_build_id(&reduction, id);
    if (reduction.sections.count && reduction.sections.count < SHN_LORESERVE - 1)
        return write_reduced(&reduction);
    // Without section headers, everything is found by its place in the file.
    buffer_append(reduced, reduction.file.bytes, reduction.file.size);
    return NULL;
}
