#include "analyzer/unwind/tables.h"

#include "analyzer/source/dwarf_file.h"
#include "analyzer/unwind/compile.h"
#include "formats/elf_image.h"
#include "src/parse.h"

// Linkers make at most .plt, .plt.got, .plt.sec and .iplt.
#define MAX_STUB_SECTIONS 4
// A handle keeps each function that it meets in a tree, which soon is slower than the file's index.
#define USES_OF_A_HANDLE 32

struct unwind_tables {
    struct binary *binary;
    uint16_t elf_machine; // EM_NONE if it has no tables.
    bool is_indexed;      // .eh_frame can be searched without reading it all.
    bool has_debug_frame;
    GElf_Shdr stubs[MAX_STUB_SECTIONS];
    size_t stub_count;

    pthread_mutex_t lock; // For the rest.
    struct dwarf_file file;
    Dwarf_CFI *unindexed;
    bool loaded_debug_frame; // On demand, since it may have to be decompressed.
};

static void survey_sections(struct unwind_tables *tables) {
    struct span bytes;
    bytes.bytes = (const uint8_t *)elf_rawfile(tables->file.source.elf, &bytes.size);
    struct elf_image image;
    if (!elf_image_init(&image, bytes))
        return;
    struct eh_frame frame = elf_image_eh_frame(&image);
    tables->is_indexed =
        frame.entries.size && eh_frame_indexed_vaddr(&frame) == frame.entries_vaddr;
    vector_for_each (section, &image.sections) {
        tables->has_debug_frame |=
            section->contents.size && has_suffix(section->name, "debug_frame");
        if (elf_section_is_plt(section) && tables->stub_count < MAX_STUB_SECTIONS)
            tables->stubs[tables->stub_count++] = section->header;
    }
    if (frame.entries.size || tables->has_debug_frame)
        tables->elf_machine = image.header.e_machine;
    elf_image_deinit(&image);
}

struct unwind_tables *unwind_tables_create(struct binary *binary) {
    struct unwind_tables *tables = allocate_zeroed(1, sizeof *tables);
    tables->binary = binary;
    pthread_mutex_init(&tables->lock, nullptr);
    struct elf_file source;
    if (!binary_open_elf(binary, ELF_FOR_UNWINDING, &source))
        return tables;
    dwarf_file_init(&tables->file, source);
    dwarf_file_release_descriptor(&tables->file);
    survey_sections(tables);
    if (!tables->is_indexed)
        tables->unindexed = dwarf_getcfi_elf(source.elf);
    return tables;
}

void unwind_tables_destroy(struct unwind_tables *tables) {
    if (!tables)
        return;
    dwarf_cfi_end(tables->unindexed);
    dwarf_file_deinit(&tables->file);
    free(tables);
}

void table_reader_deinit(struct table_reader *reader) {
    dwarf_cfi_end(reader->eh_frame);
}

// Each of these returns false if it has no rule for the address. `handle` may be NULL.
static bool read_row(Dwarf_CFI *handle, const struct machine *machine, uint64_t vaddr,
                     struct buffer *rule) {
    Dwarf_Frame *row;
    if (dwarf_cfi_addrframe(handle, vaddr, &row) != 0)
        return false;
    compile_row(machine, row, rule);
    free(row);
    return true;
}

static bool read_indexed(struct unwind_tables *tables, struct table_reader *reader,
                         const struct machine *machine, uint64_t vaddr, struct buffer *rule) {
    if (!tables->is_indexed)
        return false;
    if (!reader->uses_left) {
        dwarf_cfi_end(reader->eh_frame);
        pthread_mutex_lock(&tables->lock);
        *reader =
            (struct table_reader){dwarf_getcfi_elf(tables->file.source.elf), USES_OF_A_HANDLE};
        pthread_mutex_unlock(&tables->lock);
    }
    reader->uses_left--;
    return read_row(reader->eh_frame, machine, vaddr, rule);
}

static bool read_unindexed(struct unwind_tables *tables, const struct machine *machine,
                           uint64_t vaddr, struct buffer *rule) {
    pthread_mutex_lock(&tables->lock);
    bool found = read_row(tables->unindexed, machine, vaddr, rule);
    if (!found && tables->has_debug_frame) {
        if (!tables->loaded_debug_frame)
            dwarf_file_load(&tables->file, DWARF_CALL_FRAMES, 1);
        tables->loaded_debug_frame = true;
        found = read_row(dwarf_getcfi(tables->file.dwarf), machine, vaddr, rule);
    }
    pthread_mutex_unlock(&tables->lock);
    return found;
}

static bool read_stub(const struct unwind_tables *tables, const struct machine *machine,
                      uint64_t vaddr, struct buffer *rule) {
    for (size_t i = 0; i < tables->stub_count; i++) {
        if (vaddr - tables->stubs[i].sh_addr < tables->stubs[i].sh_size) {
            compile_stub(machine, rule);
            return true;
        }
    }
    return false;
}

// A handler returns to its first instruction, which is looked up as the byte before.
static bool is_aarch64_sigreturn(struct binary *binary, uint64_t offset) {
    struct function function;
    return strcmp(binary_name(binary), "[vdso]") == 0 &&
           binary_find_function(binary, offset + 1, 0, &function) && function.name &&
           strcmp(function.name, "__kernel_rt_sigreturn") == 0;
}

void unwind_tables_read(struct unwind_tables *tables, struct table_reader *reader,
                        const struct machine *machine, uint64_t offset, struct buffer *rule) {
    uint64_t vaddr;
    if (machine->elf_machine == EM_AARCH64 && is_aarch64_sigreturn(tables->binary, offset))
        compile_aarch64_sigreturn(machine, rule);
    else if (tables->elf_machine != machine->elf_machine ||
             !binary_offset_to_vaddr(tables->binary, offset, &vaddr))
        compile_kind(RULE_NO_TABLES, rule);
    else if (!read_indexed(tables, reader, machine, vaddr, rule) &&
             !read_unindexed(tables, machine, vaddr, rule) &&
             !read_stub(tables, machine, vaddr, rule))
        compile_kind(RULE_UNCOVERED, rule);
}
