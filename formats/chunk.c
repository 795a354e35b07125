#include "formats/chunk.h"

#include <errno.h>
#include <zstd.h>

#include "formats/cgz.h"
#include "formats/cgz_split.h"
#include "src/file.h"

// Of a zstd frame, by RFC 8878.
#define DESCRIPTOR_OFFSET 4
#define HAS_CHECKSUM 0x04
#define CHECKSUM_SIZE 4

// The frames of a chunk that are still to be unpacked.
struct frames {
    struct ZSTD_DCtx_s *context;
    uint8_t *next;
    size_t left;
    size_t room;    // For their contents.
    bool are_whole; // The digest says so.
};

void chunk_reader_deinit(struct chunk_reader *reader) {
    buffer_deinit(&reader->contents);
    buffer_deinit(&reader->packed);
    buffer_deinit(&reader->parts);
    buffer_deinit(&reader->joined);
    buffer_deinit(&reader->board);
    ZSTD_freeDCtx(reader->context);
    reader->context = nullptr;
}

// The functions below return what went wrong, or NULL.

static const char *unpack_frame(struct frames *frames, size_t size, struct buffer *out) {
    uint8_t *frame = frames->next;
    size_t packed_size = ZSTD_findFrameCompressedSize(frame, frames->left);
    if (ZSTD_isError(packed_size))
        return ZSTD_getErrorName(packed_size);
    if (size > frames->room)
        return "a frame is too long";
    if (!(frame[DESCRIPTOR_OFFSET] & HAS_CHECKSUM))
        return "a frame has no checksum";
    frames->next += packed_size;
    frames->left -= packed_size;
    frames->room -= size;
    // zstd's checksum covers the far larger contents, and would take a fifth of its time.
    if (frames->are_whole) {
        frame[DESCRIPTOR_OFFSET] &= (uint8_t)~HAS_CHECKSUM;
        packed_size -= CHECKSUM_SIZE;
    }
    size_t got =
        ZSTD_decompressDCtx(frames->context, buffer_room(out, size), size, frame, packed_size);
    if (got != size)
        return ZSTD_isError(got) ? ZSTD_getErrorName(got) : "it is too short";
    out->size += size;
    return nullptr;
}

static const char *unpack_part(struct frames *frames, struct buffer *out) {
    return unpack_frame(frames, ZSTD_getFrameContentSize(frames->next, frames->left), out);
}

static const char *restore_chains(struct chunk_reader *reader, const struct trace_chunk *chunk,
                                  struct frames *frames, struct buffer *records) {
    reader->parts.size = 0;
    const char *fault = unpack_part(frames, &reader->parts);
    if (fault || !reader->parts.size)
        return fault;
    if (!cgz_join_chains(buffer_span(records), buffer_span(&reader->parts), chunk->size,
                         &reader->joined))
        return "its call chains are malformed";
    buffer_swap(records, &reader->joined);
    return nullptr;
}

static const char *restore_copies(struct chunk_reader *reader, const struct trace_chunk *chunk,
                                  struct frames *frames, struct buffer *records) {
    struct buffer *parts = &reader->parts;
    bool are_coded = chunk->kind == CGZ_SPLIT_RECORDS;
    size_t ends[SPLIT_FRAMES - SPLIT_COPIES] = {};
    parts->size = 0;
    for (size_t i = 0; i < (are_coded ? ARRAY_SIZE(ends) : 1); i++) {
        const char *fault = unpack_part(frames, parts);
        if (fault)
            return fault;
        ends[i] = parts->size;
    }
    struct copy_decoder decoder;
    if (are_coded)
        copy_decoder_init(&decoder, (struct span){parts->bytes + ends[0], ends[1] - ends[0]},
                          (struct span){parts->bytes + ends[1], ends[2] - ends[1]}, &reader->board);
    if (!cgz_join_copies(buffer_span(records), (struct span){parts->bytes, ends[0]},
                         are_coded ? &decoder : nullptr, chunk->size, &reader->joined))
        return "its stack copies are malformed";
    buffer_swap(records, &reader->joined);
    return nullptr;
}

static const char *unpack_split(struct chunk_reader *reader, const struct trace_chunk *chunk,
                                struct frames *frames, struct buffer *out) {
    const char *fault = unpack_part(frames, out);
    if (fault || !cgz_join_times(out)) {
        out->size = 0;
        return fault ? fault : "its times are malformed";
    }
    if (frames->left && chunk->kind == CGZ_SPLIT_RECORDS && reader->detail < WITHOUT_CHAINS)
        fault = restore_chains(reader, chunk, frames, out);
    if (!fault && frames->left && reader->detail < WITHOUT_COPIES)
        fault = restore_copies(reader, chunk, frames, out);
    if (fault || reader->detail != WHOLE_SAMPLES)
        return fault;
    bool has_its_size = !frames->room || out->size == chunk->size;
    return has_its_size && !frames->left ? nullptr : "its frames do not add up";
}

const char *chunk_load(struct chunk_reader *reader, const struct trace_chunk *chunk,
                       struct buffer *out) {
    size_t size = chunk->packed_size ? chunk->packed_size : chunk->size;
    uint8_t *bytes = buffer_room(chunk->packed_size ? &reader->packed : out, size);
    // Among stack copies, the records are a small part of a chunk.
    bool wants_first = cgz_kind_is_split(chunk->kind) && reader->detail >= WITHOUT_CHAINS;
    size_t start = wants_first ? size / 4 : 0;
    if (!read_fully_at(chunk->fd, bytes, start, chunk->offset))
        return strerror(errno);
    bool has_enough = start && !ZSTD_isError(ZSTD_findFrameCompressedSize(bytes, start));
    if (!has_enough &&
        !read_fully_at(chunk->fd, bytes + start, size - start, chunk->offset + start))
        return strerror(errno);
    if (!chunk->packed_size) {
        out->size += size;
        return nullptr;
    }
    if (!reader->context)
        reader->context = must_have(ZSTD_createDCtx());
    struct frames frames = {reader->context, bytes, has_enough ? start : size, chunk->size,
                            !has_enough && cgz_digest((struct span){bytes, size}) == chunk->digest};
    if (cgz_kind_is_split(chunk->kind))
        return unpack_split(reader, chunk, &frames, out);
    if (ZSTD_findFrameCompressedSize(bytes, size) != size)
        return "its frame is malformed";
    return unpack_frame(&frames, chunk->size, out);
}
