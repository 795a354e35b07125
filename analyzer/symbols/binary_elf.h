// The ELF files behind a binary, for those who need more than names.
#pragma once

#include <libelf.h>

#include "analyzer/symbols/binaries.h"

enum elf_use {
    ELF_FOR_UNWINDING,  // Has .eh_frame or .debug_frame; may be the trace's own copy.
    ELF_FOR_DEBUG_INFO, // Has DWARF; may be a separate debug file.
};

struct elf_file {
    Elf *elf;
    const char *path; // NULL for a copy inside the trace. Owned by the binary.
    int fd;           // -1 if there is none.
};

// Opens a handle of the caller's own, for one thread at a time, on a file whose identity was
// checked. False if no such file can be found.
[[nodiscard]] bool binary_open_elf(struct binary *binary, enum elf_use use, struct elf_file *file);
void elf_file_deinit(struct elf_file *file);

// Between an offset in the binary and the virtual address that its ELF files use.
[[nodiscard]] bool binary_offset_to_vaddr(struct binary *binary, uint64_t offset, uint64_t *vaddr);
[[nodiscard]] bool binary_vaddr_to_offset(struct binary *binary, uint64_t vaddr, uint64_t *offset);

// Binaries are numbered from 0, so that others can keep their own data about each in an array.
uint32_t binary_number(const struct binary *binary);
uint32_t binaries_count(const struct binaries *binaries);
