// Indexes a .cgz by hopping over its chunk headers, and reads all but the records and blobs.
#include <inttypes.h>
#include <zstd.h>

#include "formats/byte_order.h"
#include "formats/cgz.h"
#include "formats/cgz_gaps.h"
#include "formats/readers.h"
#include "formats/record.h"
#include "src/file.h"
#include "src/parse.h"

#define SEARCH_STEP (4 * KIB)

struct cgz_reader {
    struct trace *trace;
    int fd;
    struct chunk_reader chunks;
    chunk_vector sideband;
    uint64_t next_sequence;
    uint64_t unpacked_size; // Of all chunks so far.
    uint64_t held_size;     // Of those that are read into memory.
    struct cgz_landmarks landmarks;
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
    uint8_t window[SEARCH_STEP + CGZ_HEADER_SIZE];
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
        return nullptr;
    event_table_deinit(&reader->trace->events);
    return event_table_decode(payload, &reader->trace->events, &reader->trace->swapped);
}

static struct error *read_facts(struct cgz_reader *reader, const struct trace_chunk *chunk) {
    struct trace *trace = reader->trace;
    struct span payload = trace_read_chunk(trace, chunk, &reader->chunks);
    payload.bytes = arena_copy(&trace->storage, payload.bytes, payload.size);
    struct cursor facts = cursor_over_little_endian(payload);
    for (struct fact fact; fact_next(&facts, &fact);) {
        vector_push(&trace->facts, fact);
        RETURN_IF_ERROR(check_held_size(trace, reader->held_size));
    }
    if (facts.overrun)
        trace_note_broken_record(trace);
    return nullptr;
}

struct sideband_reading {
    struct trace *trace;
    const struct trace_chunk *chunks;
    struct keyed *parts; // Each chunk's offset in the sideband, and how much it filled.
    struct chunk_reader readers[MAX_WORKERS];
};

static struct error *read_sideband_chunk(void *argument, size_t index, unsigned worker) {
    struct sideband_reading *reading = argument;
    struct trace *trace = reading->trace;
    struct chunk_reader *reader = &reading->readers[worker];
    struct span payload = trace_read_chunk(trace, &reading->chunks[index], reader);
    if (trace->swapped)
        swap_records(&trace->events, reader->contents.bytes, payload.size);
    // Only whole records, or a broken one would hide those of all later chunks.
    struct cursor records = cursor_over(payload);
    for (struct record record; record_next(&records, &record);)
        continue;
    if (records.overrun)
        trace_note_broken_record(trace);
    struct keyed *part = &reading->parts[index];
    part->value = payload.size - records.left;
    if (part->value)
        memcpy(trace->sideband.bytes + part->key, payload.bytes, part->value);
    return nullptr;
}

static void read_sideband(struct trace *trace, const chunk_vector *chunks,
                          const struct workers *workers) {
    AUTO_FREE struct keyed *parts = allocate_zeroed(chunks->count + 1, sizeof *parts);
    for (size_t i = 0; i < chunks->count; i++)
        parts[i + 1].key = parts[i].key + chunks->items[i].size;
    struct buffer *sideband = &trace->sideband;
    prefer_huge_pages(buffer_room(sideband, parts[chunks->count].key), parts[chunks->count].key);
    struct sideband_reading reading = {trace, chunks->items, parts};
    error_destroy(workers_run(workers, "Indexing", chunks->count, read_sideband_chunk, &reading));
    for (unsigned i = 0; i < workers->count; i++)
        chunk_reader_deinit(&reading.readers[i]);
    for (size_t i = 0; i < chunks->count; sideband->size += parts[i++].value)
        if (parts[i].key != sideband->size)
            memmove(sideband->bytes + sideband->size, sideband->bytes + parts[i].key,
                    parts[i].value);
}

static struct error *take_chunk(struct cgz_reader *reader, const struct cgz_header *header,
                                const struct trace_chunk *chunk) {
    switch (header->kind) {
    case CGZ_EVENTS:
        return read_events(reader, chunk);
    case CGZ_RECORDS:
    case CGZ_PLAINLY_SPLIT_RECORDS:
    case CGZ_SPLIT_RECORDS:
        vector_push(&reader->trace->chunks, *chunk);
        return nullptr;
    case CGZ_SIDEBAND:
        vector_push(&reader->sideband, *chunk);
        return nullptr;
    case CGZ_FACTS:
        return read_facts(reader, chunk);
    case CGZ_BLOB:
        vector_push(&reader->trace->blob_parts, *chunk);
        return nullptr;
    case CGZ_FLUSH:
    case CGZ_END:
        // Empty, but reading it shows damage wherever in the file it lies.
        trace_read_chunk(reader->trace, chunk, &reader->chunks);
        if (header->kind == CGZ_FLUSH)
            vector_push(&reader->landmarks.flushes,
                        (struct keyed){chunk->offset, header->last_time});
        reader->ended = header->kind == CGZ_END;
        return nullptr;
    default:
        return header->flags & CGZ_REQUIRED
                   ? error_create("it needs a newer cganalyze (chunk kind %u)", header->kind)
                   : nullptr;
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
    bool has_records = header->kind == CGZ_RECORDS || cgz_kind_is_split(header->kind);
    if (has_records && header->ring >= MAX_CPUS && header->ring != CGZ_NO_RING)
        return error_create("it has records of CPU %u, and the limit is %d CPUs", header->ring,
                            MAX_CPUS);
    if (header->sequence < reader->next_sequence)
        return error_create("its chunks are out of order; traces cannot be joined into one file, "
                            "so name each one instead");
    return nullptr;
}

static struct error *count_chunk(struct cgz_reader *reader, const struct cgz_header *header) {
    reader->unpacked_size += header->size;
    RETURN_IF_ERROR(check_unpacked_size(reader->trace, reader->unpacked_size));
    if (header->kind == CGZ_FACTS || header->kind == CGZ_BLOB || header->kind == CGZ_SIDEBAND)
        reader->held_size += header->size;
    return check_held_size(reader->trace,
                           reader->held_size + reader->sideband.count * sizeof(struct trace_chunk));
}

static void follow_sequence(struct cgz_reader *reader, uint64_t sequence, uint64_t offset) {
    struct trace *trace = reader->trace;
    if (sequence > reader->next_sequence) {
        vector_push(&reader->landmarks.gaps, offset);
        if (!trace->damage->lines.count)
            notes_add(trace->damage, "%s: chunks are missing before byte %" PRIu64, trace->path,
                      offset);
    }
    reader->next_sequence = sequence + 1;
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
        RETURN_IF_ERROR(count_chunk(reader, &header));
        follow_sequence(reader, header.sequence, offset);
        offset += CGZ_HEADER_SIZE;
        if (header.packed_size > trace->file_size - offset)
            break;
        struct trace_chunk chunk = {
            reader->fd,         offset,        header.size,
            header.packed_size, header.ring,   .first_time = header.first_time,
            header.last_time,   header.digest, header.kind};
        RETURN_IF_ERROR(take_chunk(reader, &header, &chunk));
        offset += header.packed_size;
        progress_advance(progress, CGZ_HEADER_SIZE + header.packed_size);
    }
    return nullptr;
}

static void note_missing_end(struct cgz_reader *reader) {
    struct trace *trace = reader->trace;
    struct cgz_landmarks *landmarks = &reader->landmarks;
    trace->complete_until = landmarks->flushes.count ? vector_last(&landmarks->flushes)->value : 0;
    vector_push(&landmarks->gaps, trace->file_size);
    notes_add(trace->damage,
              "%s: the trace has no end: the recorder was killed or still runs, or the file was "
              "cut short",
              trace->path);
}

struct error *cgz_read(struct trace *trace, int fd, const struct workers *workers) {
    struct cgz_reader reader = {.trace = trace, .fd = fd};
    trace->format = "cgz";
    trace->times_known = true;
    struct error *error = walk_chunks(&reader, workers->progress);
    if (!error && trace->events.list.count)
        read_sideband(trace, &reader.sideband, workers);
    if (!reader.ended)
        note_missing_end(&reader);
    cgz_add_stand_ins(&trace->chunks, &reader.landmarks);
    cgz_order_blob_parts(&trace->blob_parts, &reader.landmarks);
    chunk_reader_deinit(&reader.chunks);
    vector_deinit(&reader.sideband);
    vector_deinit(&reader.landmarks.gaps);
    vector_deinit(&reader.landmarks.flushes);
    if (!error && !trace->events.list.count)
        return error_create("its list of events is damaged or cut off, so no record can be read");
    return error;
}
