#include "recorder/capture/elf_reduce.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "formats/elf_image.h"
#include "src/parse.h"

#define SECTION_ALIGNMENT 8

struct reduction {
    const struct elf_image *image;
    bool keep_unwind_tables;
    // Each may be NULL.
    const struct elf_section *symtab, *go_table, *got, *got_plt;
    const struct elf_section *dynsym, *dynstr; // Only if the next two take their places.
    struct buffer imports, import_names;
    struct buffer *out;
};

static void reduction_deinit(struct reduction *reduction) {
    buffer_deinit(&reduction->imports);
    buffer_deinit(&reduction->import_names);
}

static bool is_kept_whole(const struct reduction *reduction, const struct elf_section *section) {
    const char *name = section->name;
    switch (section->header.sh_type) {
    case SHT_SYMTAB:
    case SHT_DYNSYM:
    case SHT_STRTAB:
        return true;
    case SHT_NOTE:
        return section->header.sh_flags & SHF_ALLOC || has_prefix(name, ".note.gnu.build-id");
    default:
        break;
    }
    if (has_prefix(name, ".eh_frame") || has_suffix(name, "debug_frame"))
        return reduction->keep_unwind_tables;
    if (section == reduction->go_table || strcmp(name, ".gnu_debugdata") == 0)
        return !reduction->symtab;
    return elf_section_is_plt(section) || strcmp(name, ".gnu_debuglink") == 0;
}

// The next of the few dynamic relocations that fill a slot which a stub may jump through. `entry`
// is its bytes.
static bool next_stub_relocation(const struct reduction *reduction,
                                 const struct elf_section *section, struct cursor *entries,
                                 struct elf_relocation *relocation, struct span *entry) {
    bool all_serve_stubs = has_suffix(section->name, "plt");
    for (entry->bytes = entries->next;
         elf_image_next_relocation(reduction->image, section, entries, relocation);
         entry->bytes = entries->next) {
        entry->size = (size_t)(entries->next - entry->bytes);
        if (all_serve_stubs || elf_section_holds(reduction->got_plt, relocation->slot_vaddr) ||
            (relocation->symbol && elf_section_holds(reduction->got, relocation->slot_vaddr)))
            return true;
    }
    return false;
}

static void append_stub_relocations(const struct reduction *reduction,
                                    const struct elf_section *section) {
    struct cursor entries = elf_image_cursor(reduction->image, section->contents);
    struct elf_relocation relocation;
    for (struct span entry;
         next_stub_relocation(reduction, section, &entries, &relocation, &entry);)
        buffer_append(reduction->out, entry.bytes, entry.size);
}

// Keeps the symbol's number and its name, which is its first field in either class of file.
static void keep_import(struct reduction *reduction, uint64_t number) {
    size_t size = reduction->image->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    struct cursor symbols = cursor_over(reduction->dynsym->contents);
    cursor_take_array(&symbols, number, size);
    const char *name = string_table_at(reduction->dynstr->contents, cursor_u32(&symbols));
    struct buffer *imports = &reduction->imports;
    if (symbols.overrun || reduction->import_names.size > reduction->image->bytes.size)
        return;
    buffer_repeat(imports, 0, max_u64(imports->size, (number + 1) * size) - imports->size);
    *(packed_u32 *)(imports->bytes + number * size) = (uint32_t)reduction->import_names.size;
    buffer_append(&reduction->import_names, name, strlen(name) + 1);
}

// Where .symtab repeats the exported symbols, .dynsym is needed only to name stubs.
static void reduce_dynamic_symbols(struct reduction *reduction) {
    const struct elf_image *image = reduction->image;
    const struct elf_section *dynsym = elf_image_section_of_type(image, SHT_DYNSYM);
    if (!dynsym || !reduction->symtab || reduction->symtab->contents.size < dynsym->contents.size ||
        dynsym->header.sh_link >= image->sections.count ||
        dynsym->header.sh_link == reduction->symtab->header.sh_link)
        return;
    reduction->dynsym = dynsym;
    reduction->dynstr = &image->sections.items[dynsym->header.sh_link];
    keep_import(reduction, 0);
    vector_for_each (section, &image->sections) {
        struct cursor entries = elf_image_cursor(image, section->contents);
        struct elf_relocation relocation;
        for (struct span entry;
             elf_section_is_dynamic_relocations(section) &&
             next_stub_relocation(reduction, section, &entries, &relocation, &entry);)
            if (relocation.symbol)
                keep_import(reduction, relocation.symbol);
    }
}

static uint64_t aligned_end(struct buffer *out) {
    buffer_repeat(out, 0, -out->size % SECTION_ALIGNMENT);
    return out->size;
}

// Returns the section's new header.
static GElf_Shdr append_section(const struct reduction *reduction,
                                const struct elf_section *section) {
    GElf_Shdr header = section->header;
    header.sh_offset = aligned_end(reduction->out);
    if (section == reduction->dynsym || section == reduction->dynstr) {
        const struct buffer *contents =
            section == reduction->dynsym ? &reduction->imports : &reduction->import_names;
        buffer_append(reduction->out, contents->bytes, contents->size);
        header.sh_size = contents->size;
    } else if (section->contents.size && is_kept_whole(reduction, section)) {
        buffer_append(reduction->out, section->contents.bytes, section->contents.size);
    } else if (elf_section_is_dynamic_relocations(section)) {
        append_stub_relocations(reduction, section);
        header.sh_size = reduction->out->size - header.sh_offset;
    } else if (header.sh_type != SHT_NULL) {
        header.sh_type = SHT_NOBITS;
        header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    }
    return header;
}

// A twentieth of the size of the unwind tables that it is made from.
static GElf_Shdr append_function_bounds(const struct reduction *reduction) {
    struct eh_frame frame = elf_image_eh_frame(reduction->image);
    AUTO_VECTOR bounds_vector functions = {};
    eh_frame_list_functions(&frame, &functions);
    uint64_t offset = reduction->out->size;
    function_bounds_encode(&functions, reduction->out);
    return (GElf_Shdr){.sh_type = SHT_FUNCTION_BOUNDS,
                       .sh_offset = offset,
                       .sh_size = reduction->out->size - offset,
                       .sh_addralign = 1};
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
    if (reduction->image->is_64_bit)
        buffer_append(reduction->out, wide, sizeof *wide);
    else
        buffer_append(reduction->out, &narrow, sizeof narrow);
}

static void append_file_and_program_headers(const struct elf_image *image, struct buffer *out) {
    size_t segment_size = image->is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    struct span segments =
        elf_image_part(image, image->header.e_phoff, image->segments.count * segment_size);
    buffer_append(out, image->bytes.bytes,
                  image->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
    buffer_append(out, segments.bytes, segments.size);
}

static void point_header_at_tables(const struct reduction *reduction, size_t section_count) {
    uint64_t sections_offset = aligned_end(reduction->out);
    if (reduction->image->is_64_bit) {
        Elf64_Ehdr *header = (Elf64_Ehdr *)reduction->out->bytes;
        header->e_phoff = sizeof *header;
        header->e_shoff = sections_offset;
        header->e_shnum = (uint16_t)section_count;
    } else {
        Elf32_Ehdr *header = (Elf32_Ehdr *)reduction->out->bytes;
        header->e_phoff = sizeof *header;
        header->e_shoff = (uint32_t)sections_offset;
        header->e_shnum = (uint16_t)section_count;
    }
}

static struct error *reduce_image(const struct elf_image *image, bool keep_unwind_tables,
                                  struct buffer *out) {
    if (image->swapped)
        return error_create("it is for a machine of the other byte order");
    if (image->sections.count <= 1 || image->sections.count >= SHN_LORESERVE - 1) {
        // Without usable section headers, everything is found by its place in the file.
        buffer_append(out, image->bytes.bytes, image->bytes.size);
        return nullptr;
    }
    uint64_t total = 0;
    vector_for_each (section, &image->sections)
        total += section->contents.size;
    if (total > 2 * image->bytes.size)
        return error_create("its sections overlap");
    CLEANUP(reduction_deinit)
    struct reduction reduction = {.image = image,
                                  .keep_unwind_tables = keep_unwind_tables,
                                  .symtab = elf_image_section_of_type(image, SHT_SYMTAB),
                                  .go_table = elf_image_go_section(image),
                                  .got = elf_image_section(image, ".got"),
                                  .got_plt = elf_image_section(image, ".got.plt"),
                                  .out = out};
    reduce_dynamic_symbols(&reduction);
    append_file_and_program_headers(image, out);
    AUTO_VECTOR VECTOR(GElf_Shdr) headers = {};
    vector_push(&headers, (GElf_Shdr){});
    for (size_t i = 1; i < image->sections.count; i++)
        vector_push(&headers, append_section(&reduction, &image->sections.items[i]));
    if (!keep_unwind_tables)
        vector_push(&headers, append_function_bounds(&reduction));
    point_header_at_tables(&reduction, headers.count);
    vector_for_each (header, &headers)
        append_section_header(&reduction, header);
    return nullptr;
}

struct error *elf_reduce(int fd, bool keep_unwind_tables, struct buffer *reduced,
                         struct build_id *id) {
    reduced->size = 0;
    struct stat status;
    void *bytes = fstat(fd, &status) == 0
                      ? mmap(nullptr, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return error_from_errno("cannot map it");
    elf_version(EV_CURRENT);
    CLEANUP(elf_image_deinit) struct elf_image image;
    struct error *error = elf_image_init(&image, (struct span){bytes, (size_t)status.st_size})
                              ? reduce_image(&image, keep_unwind_tables, reduced)
                              : error_create("it is not an ELF file");
    *id = image.build_id;
    munmap(bytes, (size_t)status.st_size);
    return error;
}
