// The compressed records of one file are pieces of a single zstd stream, which can be unpacked only
// from its start, and whose records cross the pieces. So it is unpacked to a spool, and that is
// indexed like any other file. In each round, one worker unpacks a block while another spools the
// block before.
#include <zstd.h>

#include "formats/perf_data_sieve.h"
#include "formats/readers.h"
#include "formats/record.h"
#include "src/file.h"

#define BLOCK_SIZE (2 * MIB)
#define JOBS_PER_STREAM 2

struct stream {
    const struct tool_record *next;
    const struct tool_record *end;
    struct buffer piece;
    ZSTD_inBuffer input;
    ZSTD_DCtx *context;
    bool finished;
    struct buffer filling;
    struct buffer filled;
    struct sieve sieve;
};

struct unpacker {
    const struct trace *trace;
    VECTOR(struct stream) streams;
    uint64_t total;
    struct stream *active; // The first of those that the rounds work on.
};

static bool load_piece(const struct trace *trace, struct stream *stream) {
    const struct tool_record *record = stream->next++;
    uint8_t *bytes = buffer_room(&stream->piece, record->bytes.size);
    if (!read_fully_at(record->bytes.fd, bytes, record->bytes.size, record->bytes.offset))
        return false;
    struct cursor fields = {.next = bytes, .left = record->bytes.size, .swapped = trace->swapped};
    cursor_take(&fields, RECORD_HEADER_SIZE);
    // The newer kind is padded, and so says how much of it is zstd's.
    uint64_t size = record->type == TOOL_COMPRESSED2 ? cursor_u64(&fields) : fields.left;
    struct span packed = cursor_take(&fields, size);
    stream->input = (ZSTD_inBuffer){packed.bytes, packed.size, 0};
    return !fields.overrun;
}

// perf never closes its frame, so the stream ends wherever the pieces do.
static void unpack_block(const struct trace *trace, struct stream *stream, ZSTD_outBuffer *block) {
    if (!stream->context)
        stream->context = must_have(ZSTD_createDCtx());
    for (bool sound = true; sound;) {
        sound = !ZSTD_isError(ZSTD_decompressStream(stream->context, block, &stream->input));
        if (sound && block->pos == block->size)
            return;
        if (!sound || stream->input.pos < stream->input.size)
            continue;
        if (stream->next == stream->end) {
            stream->finished = true;
            return;
        }
        sound = load_piece(trace, stream);
    }
    notes_add(trace->damage, "%s: its compressed records are damaged, and read only up to there",
              trace->path);
    stream->finished = true;
}

static struct error *run_job(void *argument, size_t job, unsigned) {
    const struct unpacker *unpacker = argument;
    struct stream *stream = &unpacker->active[job / JOBS_PER_STREAM];
    if (job % JOBS_PER_STREAM)
        return sieve_take(&stream->sieve, buffer_span(&stream->filled));
    if (!stream->finished) {
        ZSTD_outBuffer block = {buffer_room(&stream->filling, BLOCK_SIZE), BLOCK_SIZE, 0};
        unpack_block(unpacker->trace, stream, &block);
        stream->filling.size = block.pos;
    }
    return nullptr;
}

static struct error *run_rounds(struct unpacker *unpacker, size_t count,
                                const struct workers *workers) {
    uint64_t before;
    do {
        before = unpacker->total;
        RETURN_IF_ERROR(workers_run(&(struct workers){workers->count}, "", JOBS_PER_STREAM * count,
                                    run_job, unpacker));
        for (struct stream *stream = unpacker->active; stream < unpacker->active + count;
             stream++) {
            struct buffer spooled = stream->filled;
            stream->filled = stream->filling;
            stream->filling = spooled;
            stream->filling.size = 0;
            unpacker->total += stream->filled.size;
        }
        RETURN_IF_ERROR(check_unpacked_size(unpacker->trace, unpacker->total));
    } while (unpacker->total > before);
    return nullptr;
}

static void stream_deinit(struct stream *stream) {
    ZSTD_freeDCtx(stream->context);
    stream->context = nullptr;
    buffer_deinit(&stream->piece);
    buffer_deinit(&stream->filling);
    buffer_deinit(&stream->filled);
    sieve_deinit(&stream->sieve);
}

// Only as many streams are open at a time as there are workers for.
static struct error *unpack_streams(struct perf_data *file, struct unpacker *unpacker) {
    size_t step = max_u64(1, file->workers->count / JOBS_PER_STREAM);
    for (size_t first = 0; first < unpacker->streams.count; first += step) {
        size_t count = min_u64(step, unpacker->streams.count - first);
        progress_begin(file->workers->progress, "Unpacking", 0);
        unpacker->active = &unpacker->streams.items[first];
        RETURN_IF_ERROR(run_rounds(unpacker, count, file->workers));
        for (size_t i = 0; i < count; i++) {
            RETURN_IF_ERROR(sieve_finish(&unpacker->active[i].sieve));
            stream_deinit(&unpacker->active[i]);
        }
    }
    return nullptr;
}

static struct error *find_streams(struct perf_data *file, struct unpacker *unpacker) {
    vector_for_each (record, &file->compressed) {
        if (record == file->compressed.items || record->bytes.fd != record[-1].bytes.fd) {
            running_kallsyms_read_ahead(file->trace->running_kallsyms);
            struct stream stream = {.next = record};
            RETURN_IF_ERROR(sieve_init(&stream.sieve, file, AT_RECORDS));
            vector_push(&unpacker->streams, stream);
        }
        vector_last(&unpacker->streams)->end = record + 1;
    }
    return nullptr;
}

struct error *perf_data_unpack(struct perf_data *file) {
    size_t pieces = file->compressed.count;
    if (!pieces)
        return nullptr;
    struct unpacker unpacker = {.trace = file->trace};
    struct error *error = find_streams(file, &unpacker);
    if (!error)
        error = unpack_streams(file, &unpacker);
    vector_for_each (stream, &unpacker.streams) {
        const struct spool *spool = &stream->sieve.spool;
        if (!error)
            error = perf_data_index(file, (struct file_part){spool->fd, 0, spool->size}, true);
        stream_deinit(stream);
    }
    vector_deinit(&unpacker.streams);
    if (!error && file->compressed.count > pieces)
        return error_create("its compressed records hold compressed records");
    return error;
}
