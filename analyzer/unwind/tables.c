#include "analyzer/unwind/tables.h"

#include <gelf.h>

#include "analyzer/source/dwarf_file.h"
#include "analyzer/unwind/compile.h"
#include "src/parse.h"

// Linkers make at most .plt, .plt.got, .plt.sec and .iplt.
#define MAX_STUB_SECTIONS 4

struct unwind_tables {
    struct binary *binary;
    struct dwarf_file file;
    uint16_t elf_machine;
    Dwarf_CFI *eh_frame;
    bool has_debug_frame;
    Dwarf_CFI *debug_frame; // Opened on demand, since it may have to be decompressed.
    GElf_Shdr stubs[MAX_STUB_SECTIONS];
    size_t stub_count;
    struct buffer rule;
};

static void survey_sections(struct unwind_tables *tables) {
    Elf *elf = tables->file.source.elf;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = section_name(elf, section, &header);
        tables->has_debug_frame |= has_suffix(name, "debug_frame") && header.sh_type != SHT_NOBITS;
        if ((has_prefix(name, ".plt") || strcmp(name, ".iplt") == 0) &&
            tables->stub_count < MAX_STUB_SECTIONS)
            tables->stubs[tables->stub_count++] = header;
    }
}

struct unwind_tables *unwind_tables_create(struct binary *binary) {
    struct unwind_tables *tables = allocate_zeroed(1, sizeof *tables);
    tables->binary = binary;
    struct elf_file source;
    if (!binary_open_elf(binary, ELF_FOR_UNWINDING, &source))
        return tables;
    dwarf_file_init(&tables->file, source);
    dwarf_file_release_descriptor(&tables->file);
    GElf_Ehdr header;
    if (gelf_getehdr(source.elf, &header))
        tables->elf_machine = header.e_machine;
    tables->eh_frame = dwarf_getcfi_elf(source.elf);
    survey_sections(tables);
    return tables;
}

void unwind_tables_destroy(struct unwind_tables *tables) {
    if (!tables)
        return;
    dwarf_cfi_end(tables->eh_frame);
    dwarf_file_deinit(&tables->file);
    buffer_deinit(&tables->rule);
    free(tables);
}

// NULL if the tables do not cover it. The caller frees it.
static Dwarf_Frame *find_row(struct unwind_tables *tables, uint64_t vaddr) {
    Dwarf_Frame *row;
    if (tables->eh_frame && dwarf_cfi_addrframe(tables->eh_frame, vaddr, &row) == 0)
        return row;
    if (tables->has_debug_frame && !tables->debug_frame) {
        tables->debug_frame = dwarf_getcfi(dwarf_file_load(&tables->file, DWARF_CALL_FRAMES));
        tables->has_debug_frame = tables->debug_frame != NULL;
    }
    if (tables->debug_frame && dwarf_cfi_addrframe(tables->debug_frame, vaddr, &row) == 0)
        return row;
    return NULL;
}

static bool is_stub(const struct unwind_tables *tables, uint64_t vaddr) {
    for (size_t i = 0; i < tables->stub_count; i++)
        if (vaddr - tables->stubs[i].sh_addr < tables->stubs[i].sh_size)
            return true;
    return false;
}

// A handler returns to its first instruction, which is looked up as the byte before.
static bool is_aarch64_sigreturn(struct binary *binary, uint64_t offset) {
    struct function function;
    return strcmp(binary_name(binary), "[vdso]") == 0 &&
           binary_find_function(binary, offset + 1, 0, &function) && function.name &&
           strcmp(function.name, "__kernel_rt_sigreturn") == 0;
}

struct span unwind_tables_read(struct unwind_tables *tables, const struct machine *machine,
                               uint64_t offset) {
    uint64_t vaddr;
    bool is_usable = tables->elf_machine == machine->elf_machine &&
                     binary_offset_to_vaddr(tables->binary, offset, &vaddr);
    AUTO_FREE Dwarf_Frame *row = is_usable ? find_row(tables, vaddr) : NULL;
    if (machine->elf_machine == EM_AARCH64 && is_aarch64_sigreturn(tables->binary, offset))
        compile_aarch64_sigreturn(machine, &tables->rule);
    else if (row)
        compile_row(machine, row, &tables->rule);
    else if (is_usable && is_stub(tables, vaddr))
        compile_stub(machine, &tables->rule);
    else
        compile_kind(is_usable && (tables->eh_frame || tables->debug_frame) ? RULE_UNCOVERED
                                                                            : RULE_NO_TABLES,
                     &tables->rule);
    return buffer_span(&tables->rule);
}
