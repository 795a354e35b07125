#include "analyzer/source/alt_file.h"

#include <elfutils/libdwelf.h>

#include "analyzer/symbols/local_file.h"
#include "src/file.h"
#include "src/parse.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug/"

static bool has_build_id(Elf *elf, struct span wanted) {
    const void *id;
    return dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)wanted.size &&
           memcmp(id, wanted.bytes, wanted.size) == 0;
}

static bool try_path(const char *folder, const char *name, struct span id, struct dwarf_file *alt) {
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    struct stat status;
    AUTO_CLOSE int fd = open_ordinary_file(path, &status);
    if (fd < 0)
        return false;
    struct elf_file source = {.elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr), .fd = -1};
    if (!has_build_id(source.elf, id) || elf_cntl(source.elf, ELF_C_FDREAD) != 0) {
        elf_file_deinit(&source);
        return false;
    }
    dwarf_file_init(alt, source);
    return true;
}

// The debug file may be in a copy of another machine's tree, so each folder above it is tried as
// that machine's root and as its debug folder.
static bool find(const char *debug_path, const char *name, struct span id, struct dwarf_file *alt) {
    struct build_id short_id = {(uint8_t)min_u64(id.size, MAX_BUILD_ID_SIZE)};
    memcpy(short_id.bytes, id.bytes, short_id.size);
    char text[BUILD_ID_TEXT_SIZE];
    build_id_to_text(&short_id, text);
    AUTO_FREE char *by_id = string_format(".build-id/%.2s/%s.debug", text, text + 2);
    const char *in_debug_folder =
        has_prefix(name, SYSTEM_DEBUG_FOLDER) ? name + strlen(SYSTEM_DEBUG_FOLDER) : name;
    AUTO_FREE char *folder = realpath(debug_path, nullptr);
    for (char *slash; folder && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (try_path(folder, name, id, alt) || try_path(folder, in_debug_folder, id, alt) ||
            try_path(folder, by_id, id, alt))
            return true;
    }
    return try_path(SYSTEM_DEBUG_FOLDER, by_id, id, alt);
}

bool alt_file_attach(struct dwarf_file *file, struct dwarf_file *alt, unsigned workers) {
    const char *name;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &name, &bytes);
    if (size <= 0)
        return true;
    struct span id = {bytes, (size_t)size};
    if (!find(file->source.path ? file->source.path : "/", name, id, alt) ||
        !dwarf_file_load(alt, DWARF_SOURCE, workers))
        return false;
    dwarf_setalt(file->dwarf, alt->dwarf);
    return true;
}
