// An ELF file in memory, wherever it came from. It holds no descriptor: a trace may need thousands.
#pragma once

#include <sys/stat.h>

#include "formats/elf_image.h"

struct elf_source {
    struct elf_image image;
    char *path; // NULL unless the image is a file on this machine, as it is stored.
    struct stat status;
    uint64_t inode_generation; // 0 if the file system has none.
    struct span mapped;
    struct buffer owned;
};

// Each returns NULL, with errno set, if there is no ELF file.
// Kernel modules may be compressed, so this also reads xz and zstd.
struct elf_source *elf_source_open(const char *path);
struct elf_source *elf_source_unpack(struct span packed);
// Takes over the buffer.
struct elf_source *elf_source_adopt(struct buffer *contents);
void elf_source_destroy(struct elf_source *source);

// The file name in .gnu_debuglink, or "". `checksum` is that of the file it names.
const char *elf_source_debug_link(const struct elf_source *source, uint32_t *checksum);
uint32_t elf_source_checksum(const struct elf_source *source);
