// The compressed records of one file are pieces of a single zstd stream, which can be unpacked only
// from its start, and whose records cross the pieces. So it is unpacked to a spool, and that is
// indexed like any other file. Two workers take turns: one unpacks a block while the other writes.
#include <stdatomic.h>
#include <zstd.h>

#include "formats/perf_data_sieve.h"
#include "formats/readers.h"
#include "formats/record.h"
#include "src/file.h"

#define BLOCK_SIZE (512 * KIB)
#define WORKERS_PER_STREAM 2

struct stream {
    pthread_mutex_t lock;
    const struct tool_record *next;
    const struct tool_record *end;
    struct buffer piece;
    ZSTD_inBuffer input;
    ZSTD_DCtx *context;
    bool finished;
    pthread_mutex_t sieve_lock;
    struct sieve sieve;
};

struct unpacker {
    const struct trace *trace;
    VECTOR(struct stream) streams;
    _Atomic uint64_t total;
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

static void finish(struct stream *stream) {
    stream->finished = true;
    ZSTD_freeDCtx(stream->context);
    stream->context = NULL;
    buffer_deinit(&stream->piece);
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
            finish(stream);
            return;
        }
        sound = load_piece(trace, stream);
    }
    notes_add(trace->damage, "%s: its compressed records are damaged, and read only up to there",
              trace->path);
    finish(stream);
}

static struct error *unpack_stream(void *argument, size_t job, unsigned worker) {
    (void)worker;
    struct unpacker *unpacker = argument;
    struct stream *stream = &unpacker->streams.items[job / WORKERS_PER_STREAM];
    AUTO_FREE uint8_t *bytes = reallocate(NULL, BLOCK_SIZE, 1);
    for (;;) {
        ZSTD_outBuffer block = {bytes, BLOCK_SIZE, 0};
        pthread_mutex_lock(&stream->lock);
        if (!stream->finished)
            unpack_block(unpacker->trace, stream, &block);
        // Taking the one lock before leaving the other keeps the blocks in order.
        pthread_mutex_lock(&stream->sieve_lock);
        pthread_mutex_unlock(&stream->lock);
        uint64_t total = atomic_fetch_add(&unpacker->total, block.pos) + block.pos;
        struct error *error = check_unpacked_size(unpacker->trace, total);
        if (!error)
            error = sieve_take(&stream->sieve, (struct span){bytes, block.pos});
        pthread_mutex_unlock(&stream->sieve_lock);
        if (error || !block.pos)
            return error;
    }
}

static struct error *find_streams(struct perf_data *file, struct unpacker *unpacker) {
    vector_for_each (record, &file->compressed) {
        if (record == file->compressed.items || record->bytes.fd != record[-1].bytes.fd) {
            struct stream stream = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                    .next = record,
                                    .sieve_lock = PTHREAD_MUTEX_INITIALIZER};
            RETURN_IF_ERROR(sieve_init(&stream.sieve, file, AT_RECORDS));
            vector_push(&unpacker->streams, stream);
        }
        vector_last(&unpacker->streams)->end = record + 1;
    }
    return NULL;
}

struct error *perf_data_unpack(struct perf_data *file) {
    size_t pieces = file->compressed.count;
    if (!pieces)
        return NULL;
    struct unpacker unpacker = {.trace = file->trace};
    struct error *error = find_streams(file, &unpacker);
    if (!error)
        error = workers_run(file->workers, "Unpacking", WORKERS_PER_STREAM * unpacker.streams.count,
                            unpack_stream, &unpacker);
    vector_for_each (stream, &unpacker.streams) {
        finish(stream);
        const struct spool *spool = &stream->sieve.spool;
        if (!error)
            error = sieve_finish(&stream->sieve);
        if (!error)
            error = perf_data_index(file, (struct file_part){spool->fd, 0, spool->size}, true);
        sieve_deinit(&stream->sieve);
    }
    vector_deinit(&unpacker.streams);
    if (!error && file->compressed.count > pieces)
        return error_create("its compressed records hold compressed records");
    return error;
}
