#include "analyzer/source/dwarf_file.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "src/parse.h"
#include "src/workers.h"

#define COMPRESSION_ZSTD 2 // ELFCOMPRESS_ZSTD, which older headers lack.
// libelf refuses a zlib section beyond the same ratio. DWARF shrinks about five times.
#define LARGEST_RATIO 1032

struct expansion {
    Elf_Scn *section;
    GElf_Chdr method;
    struct span packed;
    void *plain;
    bool succeeded;
};

typedef VECTOR(struct expansion) expansion_vector;

void dwarf_file_init(struct dwarf_file *file, struct elf_file source) {
    *file = (struct dwarf_file){.source = source};
}

void dwarf_file_deinit(struct dwarf_file *file) {
    dwarf_end(file->dwarf);
    if (file->source.elf)
        elf_file_deinit(&file->source);
    vector_for_each (bytes, &file->decompressed)
        free(*bytes);
    vector_deinit(&file->decompressed);
    *file = (struct dwarf_file){};
}

void dwarf_file_release_descriptor(struct dwarf_file *file) {
    if (file->source.fd >= 0 && elf_cntl(file->source.elf, ELF_C_FDREAD) == 0) {
        close(file->source.fd);
        file->source.fd = -1;
    }
}

// Also reads the header. "" if either is damaged.
static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header) {
    size_t names;
    const char *name = gelf_getshdr(section, header) && elf_getshdrstrndx(elf, &names) == 0
                           ? elf_strptr(elf, names, header->sh_name)
                           : nullptr;
    return name ? name : "";
}

// `name` is what follows "debug_".
static bool is_needed(const char *name, enum dwarf_part part) {
    static const char *const for_source[] = {"info", "abbrev",  "addr",   "str",
                                             "line", "aranges", "ranges", "rnglists"};
    if (part == DWARF_CALL_FRAMES)
        return strcmp(name, "frame") == 0;
    for (size_t i = 0; i < ARRAY_SIZE(for_source); i++)
        if (has_prefix(name, for_source[i]))
            return true;
    return false;
}

// libdeflate is about three times as fast as the zlib that libelf would use.
static bool decompress(const GElf_Chdr *method, struct span packed, void *plain) {
    if (method->ch_type == COMPRESSION_ZSTD)
        return ZSTD_decompress(plain, method->ch_size, packed.bytes, packed.size) ==
               method->ch_size;
    struct libdeflate_decompressor *inflater = must_have(libdeflate_alloc_decompressor());
    enum libdeflate_result result = libdeflate_zlib_decompress(inflater, packed.bytes, packed.size,
                                                               plain, method->ch_size, nullptr);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS;
}

// For bytes that will not be read again: a mapped file counts as memory while its pages are in.
static void drop_pages(struct span data) {
    size_t page = (size_t)getpagesize(), lead = -(uintptr_t)data.bytes % page;
    if (data.size > lead)
        madvise((char *)data.bytes + lead, (data.size - lead) / page * page, MADV_DONTNEED);
}

// Makes room for the plain bytes of a section, unless its header is damaged.
static void plan_expansion(struct dwarf_file *file, Elf_Scn *section, expansion_vector *planned) {
    GElf_Chdr method;
    size_t skipped = gelf_fsize(file->source.elf, ELF_T_CHDR, 1, EV_CURRENT);
    Elf_Data *raw = elf_rawdata(section, nullptr);
    if (!raw || !elf_getdata(section, nullptr) || raw->d_size < skipped ||
        !gelf_getchdr(section, &method) || method.ch_size / LARGEST_RATIO > raw->d_size)
        return;
    void *plain = reallocate(nullptr, method.ch_size + 1, 1);
    prefer_huge_pages(plain, method.ch_size);
    vector_push(&file->decompressed, plain);
    struct span packed = {(uint8_t *)raw->d_buf + skipped, raw->d_size - skipped};
    vector_push(planned, (struct expansion){section, method, packed, plain});
}

static struct error *expand(void *expansions, size_t index, unsigned) {
    struct expansion *expansion = (struct expansion *)expansions + index;
    expansion->succeeded = decompress(&expansion->method, expansion->packed, expansion->plain);
    if (expansion->succeeded)
        drop_pages(expansion->packed);
    return nullptr;
}

// In this handle only.
static void put_in_place(const struct expansion *expansion) {
    Elf_Data *raw = elf_rawdata(expansion->section, nullptr);
    Elf_Data *converted = elf_getdata(expansion->section, nullptr);
    raw->d_buf = converted->d_buf = expansion->plain;
    raw->d_size = converted->d_size = expansion->method.ch_size;
    GElf_Shdr header;
    gelf_getshdr(expansion->section, &header);
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(expansion->section, &header);
}

// libdw decompresses every section that it knows, unless it has type NOBITS.
static void prepare_section(struct dwarf_file *file, Elf_Scn *section, enum dwarf_part part,
                            expansion_vector *planned) {
    GElf_Shdr header;
    const char *name = section_name(file->source.elf, section, &header);
    if (!has_prefix(name, ".zdebug_") &&
        !(has_prefix(name, ".debug_") && header.sh_flags & SHF_COMPRESSED))
        return;
    if (!is_needed(strchr(name, '_') + 1, part)) {
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    } else if (header.sh_flags & SHF_COMPRESSED) {
        plan_expansion(file, section, planned);
    }
}

Dwarf *dwarf_file_load(struct dwarf_file *file, enum dwarf_part part, unsigned workers) {
    AUTO_VECTOR expansion_vector expansions = {};
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->source.elf, section));)
        prepare_section(file, section, part, &expansions);
    // Whoever else needs this file is waiting, so its CPU is free.
    error_destroy(workers_run(&(struct workers){workers}, nullptr, expansions.count, expand,
                              expansions.items));
    vector_for_each (expansion, &expansions)
        if (expansion->succeeded)
            put_in_place(expansion);
    file->dwarf = dwarf_begin_elf(file->source.elf, DWARF_C_READ, nullptr);
    return file->dwarf;
}
