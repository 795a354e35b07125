#include "analyzer/symbols/elf_source.h"

#include <errno.h>
#include <linux/fs.h>
#include <lzma.h>
#include <sys/ioctl.h>
#include <zstd.h>

#include "analyzer/symbols/local_file.h"
#include "src/file.h"

#define LARGEST_UNPACKED (512 * MIB)
#define UNPACK_STEP (256 * KIB)

static bool unpack_xz(struct span packed, struct buffer *out) {
    lzma_stream stream = {.next_in = packed.bytes, .avail_in = packed.size};
    lzma_ret result = lzma_stream_decoder(&stream, LARGEST_UNPACKED, 0);
    while (result == LZMA_OK && out->size < LARGEST_UNPACKED) {
        stream.next_out = buffer_room(out, UNPACK_STEP);
        stream.avail_out = UNPACK_STEP;
        result = lzma_code(&stream, LZMA_FINISH);
        out->size += UNPACK_STEP - stream.avail_out;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

static bool unpack_zstd(struct span packed, struct buffer *out) {
    unsigned long long size = ZSTD_getFrameContentSize(packed.bytes, packed.size);
    if (size > LARGEST_UNPACKED)
        return false;
    out->size = size;
    return ZSTD_decompress(buffer_room(out, 0), size, packed.bytes, packed.size) == size;
}

struct elf_source *elf_source_adopt(struct buffer *contents) {
    struct elf_source *source = allocate_zeroed(1, sizeof *source);
    source->owned = *contents;
    *contents = (struct buffer){};
    if (elf_image_init(&source->image, buffer_span(&source->owned)))
        return source;
    elf_source_destroy(source);
    errno = ENOEXEC;
    return nullptr;
}

struct elf_source *elf_source_unpack(struct span packed) {
    struct buffer contents = {};
    if (!unpack_zstd(packed, &contents)) {
        contents.size = 0;
        if (!unpack_xz(packed, &contents))
            contents.size = 0;
    }
    return elf_source_adopt(&contents);
}

struct elf_source *elf_source_open(const char *path) {
    struct stat status;
    AUTO_CLOSE int fd = open_ordinary_file(path, &status);
    if (fd < 0)
        return nullptr;
    struct elf_source *source = allocate_zeroed(1, sizeof *source);
    source->mapped = map_file(fd, &status);
    if (!elf_image_init(&source->image, source->mapped)) {
        struct elf_source *unpacked = elf_source_unpack(source->mapped);
        elf_source_destroy(source);
        return unpacked;
    }
    source->path = string_copy(path);
    source->status = status;
    // The request is declared with a long, but file systems write an int.
    uint32_t generation[2] = {};
    if (ioctl(fd, FS_IOC_GETVERSION, generation) == 0)
        source->inode_generation = generation[0];
    return source;
}

void elf_source_destroy(struct elf_source *source) {
    if (!source)
        return;
    elf_image_deinit(&source->image);
    unmap_file(&source->mapped);
    buffer_deinit(&source->owned);
    free(source->path);
    free(source);
}

const char *elf_source_debug_link(const struct elf_source *source, uint32_t *checksum) {
    const struct elf_section *section = elf_image_section(&source->image, ".gnu_debuglink");
    struct cursor link =
        elf_image_cursor(&source->image, section ? section->contents : (struct span){});
    const char *name = cursor_string(&link);
    cursor_take(&link, -(strlen(name) + 1) % 4);
    *checksum = cursor_u32(&link);
    return link.overrun ? "" : name;
}

uint32_t elf_source_checksum(const struct elf_source *source) {
    return lzma_crc32(source->image.bytes.bytes, source->image.bytes.size, 0);
}
