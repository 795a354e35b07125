#include "formats/cgz.h"

#include <inttypes.h>
#include <zstd.h>

#include "formats/cursor.h"
#include "formats/little_endian.h"
#include "src/file.h"
#include "src/hash.h"

#define CHECKED_SIZE (CGZ_HEADER_SIZE - 8)
#define DIGEST_BITS (~(uint32_t)CGZ_REQUIRED) // The flags share a field with it.

// A skippable frame's magic and size, then our own magic.
const uint8_t cgz_signature[12] = {0x5c, 0x2a, 0x4d, 0x18, CGZ_HEADER_SIZE - 8, 0, 0, 0,
                                   'c',  'g',  'z',  0};

static void header_encode(const struct cgz_header *header, struct buffer *out) {
    buffer_append(out, cgz_signature, sizeof cgz_signature);
    append_le16(out, header->version);
    append_le16(out, header->kind);
    append_le32(out, header->flags | header->digest);
    append_le32(out, header->ring);
    append_le64(out, header->sequence);
    append_le64(out, header->first_time);
    append_le64(out, header->last_time);
    append_le32(out, header->packed_size);
    append_le32(out, header->size);
    append_le64(out, hash_bytes(out->bytes, CHECKED_SIZE));
}

uint32_t cgz_digest(struct span frames) {
    return (uint32_t)hash_bytes(frames.bytes, frames.size) & DIGEST_BITS;
}

bool cgz_header_decode(const uint8_t *bytes, struct cgz_header *header) {
    if (memcmp(bytes, cgz_signature, sizeof cgz_signature) != 0)
        return false;
    struct cursor cursor = cursor_over_little_endian((struct span){bytes, CGZ_HEADER_SIZE});
    cursor_take(&cursor, sizeof cgz_signature);
    header->version = cursor_u16(&cursor);
    header->kind = cursor_u16(&cursor);
    uint32_t shared = cursor_u32(&cursor);
    header->flags = shared & ~DIGEST_BITS;
    header->digest = shared & DIGEST_BITS;
    header->ring = cursor_u32(&cursor);
    header->sequence = cursor_u64(&cursor);
    header->first_time = cursor_u64(&cursor);
    header->last_time = cursor_u64(&cursor);
    header->packed_size = cursor_u32(&cursor);
    header->size = cursor_u32(&cursor);
    return cursor_u64(&cursor) == hash_bytes(bytes, CHECKED_SIZE);
}

void cgz_packer_deinit(struct cgz_packer *packer) {
    ZSTD_freeCCtx(packer->context);
    packer->context = nullptr;
    buffer_deinit(&packer->frame);
}

static struct error *append_frame(struct cgz_packer *packer, struct span payload,
                                  struct buffer *out) {
    if (!packer->context) {
        packer->context = must_have(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(packer->context, ZSTD_c_checksumFlag, 1);
        // Records repeat nearby, and smaller tables stay in the cache: a seventh less time.
        ZSTD_CCtx_setParameter(packer->context, ZSTD_c_hashLog, 14);
        ZSTD_CCtx_setParameter(packer->context, ZSTD_c_chainLog, 12);
        ZSTD_CCtx_setParameter(packer->context, ZSTD_c_minMatch, 6);
    }
    ZSTD_CCtx_setParameter(packer->context, ZSTD_c_compressionLevel, packer->level);
    size_t room = ZSTD_compressBound(payload.size);
    uint8_t *frame = buffer_room(&packer->frame, room);
    size_t packed_size = ZSTD_compress2(packer->context, frame, room, payload.bytes, payload.size);
    if (ZSTD_isError(packed_size))
        return error_create("cannot compress: %s", ZSTD_getErrorName(packed_size));
    buffer_append(out, frame, packed_size);
    return nullptr;
}

struct error *cgz_pack(struct cgz_packer *packer, const struct span *parts, size_t count,
                       struct cgz_packed *chunk) {
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    size = max_u64(size, chunk->header.size);
    if (size > CGZ_MAX_PAYLOAD)
        return error_create("a chunk of %" PRIu64 " bytes is above the format's limit", size);
    chunk->bytes.size = 0;
    buffer_repeat(&chunk->bytes, 0, CGZ_HEADER_SIZE);
    for (size_t i = 0; i < count; i++)
        RETURN_IF_ERROR(append_frame(packer, parts[i], &chunk->bytes));
    chunk->header.size = (uint32_t)size;
    chunk->header.packed_size = (uint32_t)(chunk->bytes.size - CGZ_HEADER_SIZE);
    return nullptr;
}

struct error *cgz_write(struct cgz_writer *writer, struct cgz_packed *chunk) {
    chunk->header.version = CGZ_VERSION;
    chunk->header.sequence = writer->chunks;
    size_t size = chunk->bytes.size;
    chunk->header.digest =
        cgz_digest((struct span){chunk->bytes.bytes + CGZ_HEADER_SIZE, size - CGZ_HEADER_SIZE});
    chunk->bytes.size = 0;
    header_encode(&chunk->header, &chunk->bytes);
    chunk->bytes.size = size;
    if (!write_fully(writer->fd, chunk->bytes.bytes, size))
        return error_from_errno("cannot write the trace");
    writer->chunks++;
    writer->size += size;
    return nullptr;
}
