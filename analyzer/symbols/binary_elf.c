#include "analyzer/symbols/binary_elf.h"

#include <sys/mman.h>

#include "analyzer/symbols/elf_names.h"
#include "analyzer/symbols/file_search.h"
#include "analyzer/symbols/local_file.h"
#include "src/file.h"

static bool has_debug_frame(const struct elf_source *source) {
    return elf_image_section(&source->image, ".debug_frame") ||
           elf_image_section(&source->image, ".zdebug_frame");
}

static bool has_unwind_tables(const struct elf_source *source) {
    return elf_image_eh_frame(&source->image).entries.size || has_debug_frame(source);
}

static bool has_debug_info(const struct elf_source *source) {
    return elf_image_section(&source->image, ".debug_info") ||
           elf_image_section(&source->image, ".zdebug_info");
}

static bool index_follows_frames(const struct elf_source *source) {
    const struct elf_section *frames = elf_image_section(&source->image, ".eh_frame");
    const struct elf_section *index = elf_image_section(&source->image, ".eh_frame_hdr");
    return frames && index && index > frames;
}

// libdw overlooks an index that is listed after its .eh_frame, as gold does, and then reads every
// entry. The two headers change places in this handle only.
static void put_index_first(const struct elf_image *image, Elf *elf) {
    const struct elf_section *pair[] = {elf_image_section(image, ".eh_frame"),
                                        elf_image_section(image, ".eh_frame_hdr")};
    for (size_t i = 0; i < ARRAY_SIZE(pair); i++) {
        GElf_Shdr other = pair[!i]->header;
        gelf_update_shdr(elf_getscn(elf, (size_t)(pair[i] - image->sections.items)), &other);
    }
}

static void open_in_memory(const struct elf_source *source, struct elf_file *file) {
    struct span bytes = source->image.bytes;
    if (!has_debug_frame(source) && !has_debug_info(source) && !index_follows_frames(source)) {
        file->elf = elf_memory((void *)bytes.bytes, bytes.size);
        return;
    }
    // Section headers will be rewritten, and only of a file does libelf keep its own copy of them.
    file->fd = memfd_create("elf", MFD_CLOEXEC);
    if (file->fd >= 0 && write_fully(file->fd, bytes.bytes, bytes.size))
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, nullptr);
}

static void reopen(const struct elf_source *source, struct elf_file *file) {
    struct stat status;
    file->fd = open_ordinary_file(source->path, &status);
    if (file->fd >= 0 && status.st_ino == source->status.st_ino &&
        modification_time(&status) == modification_time(&source->status))
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, nullptr);
}

bool binary_open_elf(struct binary *binary, enum elf_use use, struct elf_file *file) {
    static source_test *const tests[] = {[ELF_FOR_UNWINDING] = has_unwind_tables,
                                         [ELF_FOR_DEBUG_INFO] = has_debug_info};
    *file = (struct elf_file){.fd = -1};
    // A module's file has no addresses until it is relocated.
    if (binary->kind == BINARY_MODULE || !binary_elf_names(binary))
        return false;
    const struct elf_source *source = file_search_find(binary->search, tests[use]);
    if (!source && use == ELF_FOR_DEBUG_INFO)
        source = file_search_download(binary->search, tests[use]);
    if (!source)
        return false;
    file->path = source->path;
    if (source->path)
        reopen(source, file);
    else
        open_in_memory(source, file);
    if (!file->elf)
        elf_file_deinit(file);
    else if (index_follows_frames(source))
        put_index_first(&source->image, file->elf);
    return file->elf;
}

void elf_file_deinit(struct elf_file *file) {
    elf_end(file->elf);
    close_descriptor_at(&file->fd);
    *file = (struct elf_file){.fd = -1};
}

bool binary_offset_to_vaddr(struct binary *binary, uint64_t offset, uint64_t *vaddr) {
    const struct elf_names *names = binary_elf_names(binary);
    const struct segment *segment =
        names ? segment_at_offset(elf_names_segments(names), offset) : nullptr;
    if (segment)
        *vaddr = offset - segment->offset + segment->vaddr;
    return segment;
}

bool binary_vaddr_to_offset(struct binary *binary, uint64_t vaddr, uint64_t *offset) {
    const struct elf_names *names = binary_elf_names(binary);
    const struct segment *segment =
        names ? segment_at_vaddr(elf_names_segments(names), vaddr) : nullptr;
    if (segment)
        *offset = vaddr - segment->vaddr + segment->offset;
    return segment;
}
