// Indexes a .cgz by hopping over its chunk headers, and reads all but the records and blobs.
#include <inttypes.h>
#include <zstd.h>

#include "formats/cgz.h"
#include "formats/readers.h"
#include "src/file.h"

#define SEARCH_STEP (256 * KIB)

struct cgz_reader {
    struct trace *trace;
    int fd;
    struct chunk_reader chunks;
    uint64_t next_sequence;
    uint64_t flushed_until;
    bool ended;
};

static bool read_header(const struct cgz_reader *reader, uint64_t offset,
                        struct cgz_header *header) {
    uint8_t bytes[CGZ_HEADER_SIZE];
    return read_fully_at(reader->fd, bytes, sizeof bytes, offset) &&
           cgz_header_decode(bytes, header);
}

// The offset of the next sound header, or the end of the file.
static uint64_t find_header(const struct cgz_reader *reader, uint64_t offset) {
    uint64_t end = reader->trace->file_size;
    AUTO_FREE uint8_t *window = allocate_zeroed(1, SEARCH_STEP + CGZ_HEADER_SIZE);
    for (; offset + CGZ_HEADER_SIZE <= end; offset += SEARCH_STEP) {
        size_t size = min_u64(end - offset, SEARCH_STEP + CGZ_HEADER_SIZE);
        if (!read_fully_at(reader->fd, window, size, offset))
            break;
        struct cgz_header header;
        for (size_t i = 0; i + CGZ_HEADER_SIZE <= size; i++)
            if (window[i] == cgz_signature[0] && cgz_header_decode(window + i, &header))
                return offset + i;
    }
    return end;
}

static struct error *read_events(struct cgz_reader *reader, const struct trace_chunk *chunk) {
    struct span payload = trace_read_chunk(reader->trace, chunk, &reader->chunks);
    if (!payload.size)
        return NULL;
    event_table_deinit(&reader->trace->events);
    return event_table_decode(payload, &reader->trace->events, &reader->trace->swapped);
}

static void read_facts(struct cgz_reader *reader, const struct trace_chunk *chunk) {
    struct trace *trace = reader->trace;
    struct span payload = trace_read_chunk(trace, chunk, &reader->chunks);
    payload.bytes = arena_copy(&trace->storage, payload.bytes, payload.size);
    struct cursor facts = cursor_over_little_endian(payload);
    for (struct fact fact; fact_next(&facts, &fact);)
        vector_push(&trace->facts, fact);
    if (facts.overrun)
        trace_note_broken_record(trace);
}

static void read_sideband(struct cgz_reader *reader, const struct trace_chunk *chunk) {
    struct span records = trace_read_chunk(reader->trace, chunk, &reader->chunks);
    buffer_append(&reader->trace->sideband, records.bytes, records.size);
}

static struct error *take_chunk(struct cgz_reader *reader, const struct cgz_header *header,
                                const struct trace_chunk *chunk) {
    switch (header->kind) {
    case CGZ_EVENTS:
        return read_events(reader, chunk);
    case CGZ_RECORDS:
        vector_push(&reader->trace->chunks, *chunk);
        return NULL;
    case CGZ_SIDEBAND:
        read_sideband(reader, chunk);
        return NULL;
    case CGZ_FACTS:
        read_facts(reader, chunk);
        return NULL;
    case CGZ_BLOB:
        vector_push(&reader->trace->blob_parts, *chunk);
        return NULL;
    case CGZ_FLUSH:
    case CGZ_END:
        // Empty, but reading it shows damage wherever in the file it lies.
        trace_read_chunk(reader->trace, chunk, &reader->chunks);
        reader->flushed_until = header->last_time;
        reader->ended = header->kind == CGZ_END;
        return NULL;
    default:
        return header->flags & CGZ_REQUIRED
                   ? error_create("it needs a newer cganalyze (chunk kind %u)", header->kind)
                   : NULL;
    }
}

static struct error *check_header(const struct cgz_reader *reader,
                                  const struct cgz_header *header) {
    if (header->version != CGZ_VERSION)
        return error_create("it has format version %u, and needs a newer cganalyze",
                            header->version);
    if (header->size > CGZ_MAX_PAYLOAD || !header->packed_size ||
        header->packed_size > ZSTD_compressBound(CGZ_MAX_PAYLOAD))
        return error_create(
            "it has a chunk of a size that the format forbids; the limit is %zu MiB",
            CGZ_MAX_PAYLOAD / MIB);
    if (header->sequence < reader->next_sequence)
        return error_create("its chunks are out of order; traces cannot be joined into one file, "
                            "so name each one instead");
    return NULL;
}

static struct error *walk_chunks(struct cgz_reader *reader, struct progress *progress) {
    struct trace *trace = reader->trace;
    progress_begin(progress, "Indexing", trace->file_size);
    for (uint64_t offset = 0; offset + CGZ_HEADER_SIZE <= trace->file_size;) {
        struct cgz_header header;
        if (!read_header(reader, offset, &header)) {
            notes_add(trace->damage, "%s: the chunk at byte %" PRIu64 " is damaged and left out",
                      trace->path, offset);
            offset = find_header(reader, offset + 1);
            continue;
        }
        RETURN_IF_ERROR(check_header(reader, &header));
        if (header.sequence > reader->next_sequence && !trace->damage->lines.count)
            notes_add(trace->damage, "%s: chunks are missing before byte %" PRIu64, trace->path,
                      offset);
        reader->next_sequence = header.sequence + 1;
        offset += CGZ_HEADER_SIZE;
        if (header.packed_size > trace->file_size - offset)
            break;
        struct trace_chunk chunk = {reader->fd,         offset,      header.size,
                                    header.packed_size, header.ring, header.first_time,
                                    header.last_time};
        RETURN_IF_ERROR(take_chunk(reader, &header, &chunk));
        offset += header.packed_size;
        progress_advance(progress, CGZ_HEADER_SIZE + header.packed_size);
    }
    return NULL;
}

static int compare_blob_parts(const void *left, const void *right) {
    const struct trace_chunk *a = left, *b = right;
    return a->ring != b->ring ? compare_u64(a->ring, b->ring) : compare_u64(a->offset, b->offset);
}

struct error *cgz_read(struct trace *trace, int fd, const struct workers *workers) {
    struct cgz_reader reader = {.trace = trace, .fd = fd};
    trace->format = "cgz";
    trace->times_known = true;
    struct error *error = walk_chunks(&reader, workers->progress);
    chunk_reader_deinit(&reader.chunks);
    if (error)
        return error;
    if (!trace->events.list.count)
        return error_create("its list of events is damaged or cut off, so no record can be read");
    if (!reader.ended) {
        trace->complete_until = reader.flushed_until;
        notes_add(trace->damage,
                  "%s: the trace has no end: the recorder was killed or still runs, or the file "
                  "was cut short",
                  trace->path);
    }
    vector_sort(&trace->blob_parts, compare_blob_parts);
    return NULL;
}
