#include "recorder/output/sink.h"

#include <stdatomic.h>
#include <sys/queue.h>

#include "recorder/output/signals.h"
#include "src/threads.h"

#define QUEUE_LIMIT (32 * MIB)
// Waking the writer for each chunk of records would cost more than writing it. A flush wakes it.
#define WRITE_BATCH (512 * KIB)
#define BLOB_PART_SIZE (4 * MIB)
// At zstd's level 3, call chains take up to a fifth less room than at 1, in about the same time.
#define RECORDS_LEVEL 3
#define BULK_LEVEL 1
// Once told to stop, we wait this long for an output that takes nothing.
#define STALL_SECONDS 5

struct queued {
    STAILQ_ENTRY(queued) link;
    struct cgz_packed chunk;
};

struct sink {
    struct cgz_writer writer; // The writing thread's.
    uint64_t size_limit;
    pthread_t thread;
    bool began;
    atomic_uint_fast64_t size;
    atomic_uint blobs;
    atomic_uint waiting;
    atomic_bool failed;

    pthread_mutex_t lock; // For all that follows.
    pthread_cond_t has_chunks;
    pthread_cond_t has_room;
    STAILQ_HEAD(, queued) queue;
    size_t queued_size; // With the chunk that is being written.
    VECTOR(struct cgz_packer) idle_packers;
    struct error *error;
    bool ended;
};

static void queued_destroy(struct queued *queued) {
    buffer_deinit(&queued->chunk.bytes);
    free(queued);
}

static void fail(struct sink *sink, struct error *error) {
    if (sink->failed)
        error_destroy(error);
    else
        sink->error = error;
    sink->failed = true;
    pthread_cond_broadcast(&sink->has_room);
    wake_main_thread();
}

// Only here can the thread be cancelled, which is the way out of a stalled write.
static struct error *write_chunk(struct sink *sink, struct queued *queued) {
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
    struct error *error = cgz_write(&sink->writer, &queued->chunk);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    return error;
}

static void *write_queue(void *argument) {
    struct sink *sink = argument;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    pthread_mutex_lock(&sink->lock);
    while (!sink->failed && !(sink->ended && STAILQ_EMPTY(&sink->queue))) {
        struct queued *queued = STAILQ_FIRST(&sink->queue);
        if (!queued) {
            pthread_cond_wait(&sink->has_chunks, &sink->lock);
            continue;
        }
        pthread_mutex_unlock(&sink->lock);
        struct error *error = write_chunk(sink, queued);
        pthread_mutex_lock(&sink->lock);
        if (error)
            fail(sink, error);
        STAILQ_REMOVE_HEAD(&sink->queue, link);
        sink->queued_size -= queued->chunk.bytes.size;
        queued_destroy(queued);
        pthread_cond_broadcast(&sink->has_room);
    }
    pthread_mutex_unlock(&sink->lock);
    return nullptr;
}

struct sink *sink_create(int fd, uint64_t size_limit) {
    struct sink *sink = allocate_zeroed(1, sizeof *sink);
    sink->writer.fd = fd;
    sink->size_limit = size_limit;
    STAILQ_INIT(&sink->queue);
    return sink;
}

void sink_destroy(struct sink *sink) {
    if (!sink)
        return;
    pthread_mutex_lock(&sink->lock);
    sink->ended = true;
    pthread_cond_signal(&sink->has_chunks);
    pthread_mutex_unlock(&sink->lock);
    if (sink->began) {
        if (sink->failed)
            pthread_cancel(sink->thread);
        pthread_join(sink->thread, nullptr);
    }
    for (struct queued *queued; (queued = STAILQ_FIRST(&sink->queue));) {
        STAILQ_REMOVE_HEAD(&sink->queue, link);
        queued_destroy(queued);
    }
    vector_for_each (packer, &sink->idle_packers)
        cgz_packer_deinit(packer);
    vector_deinit(&sink->idle_packers);
    error_destroy(sink->error);
    free(sink);
}

static void wait_until_queue_is_within(struct sink *sink, size_t size) {
    sink->waiting++;
    for (int stalled = 0; sink->began && !sink->failed && sink->queued_size > size;) {
        bool moved = condition_wait_for(&sink->has_room, &sink->lock, NS_PER_SECOND);
        stalled = moved || !stop_signal() ? 0 : stalled + 1;
        if (stalled == STALL_SECONDS)
            fail(sink, error_create("cannot finish the trace: the output has taken nothing for %d "
                                    "seconds",
                                    STALL_SECONDS));
    }
    sink->waiting--;
}

// Takes the lock, and leaves it taken. The result is NULL after a failure.
static struct queued *pack(struct sink *sink, struct cgz_header header, const struct span *parts,
                           size_t count) {
    pthread_mutex_lock(&sink->lock);
    struct cgz_packer packer = {};
    if (sink->idle_packers.count)
        packer = sink->idle_packers.items[--sink->idle_packers.count];
    pthread_mutex_unlock(&sink->lock);

    struct queued *queued = allocate_zeroed(1, sizeof *queued);
    queued->chunk.header = header;
    packer.level = header.kind == CGZ_BLOB ? BULK_LEVEL : RECORDS_LEVEL;
    struct error *error = cgz_pack(&packer, parts, count, &queued->chunk);
    struct buffer *bytes = &queued->chunk.bytes;

    pthread_mutex_lock(&sink->lock);
    vector_push(&sink->idle_packers, packer);
    if (error)
        fail(sink, error);
    wait_until_queue_is_within(sink, QUEUE_LIMIT);
    if (sink->failed || sink->ended) {
        queued_destroy(queued);
        return nullptr;
    }
    sink->queued_size += bytes->size;
    sink->size += bytes->size;
    if (sink_is_full(sink))
        wake_main_thread();
    if (header.kind != CGZ_SPLIT_RECORDS || sink->queued_size >= WRITE_BATCH)
        pthread_cond_signal(&sink->has_chunks);
    return queued;
}

struct error *sink_begin(struct sink *sink, const struct event_table *events) {
    CLEANUP(buffer_deinit) struct buffer table = {};
    event_table_encode(events, &table);
    struct cgz_header header = {.kind = CGZ_EVENTS, .flags = CGZ_REQUIRED, .ring = CGZ_NO_RING};
    struct queued *queued = pack(sink, header, &(struct span){table.bytes, table.size}, 1);
    if (queued)
        STAILQ_INSERT_HEAD(&sink->queue, queued, link);
    struct error *error = thread_start("cgrec-write", write_queue, sink, &sink->thread);
    sink->began = !error;
    pthread_mutex_unlock(&sink->lock);
    return error;
}

void sink_put_parts(struct sink *sink, struct cgz_header header, const struct span *parts,
                    size_t count) {
    if (sink->failed)
        return;
    struct queued *queued = pack(sink, header, parts, count);
    if (queued)
        STAILQ_INSERT_TAIL(&sink->queue, queued, link);
    sink->ended |= header.kind == CGZ_END;
    pthread_mutex_unlock(&sink->lock);
}

void sink_put(struct sink *sink, struct cgz_header header, struct span payload) {
    sink_put_parts(sink, header, &payload, 1);
}

uint32_t sink_new_blob(struct sink *sink) {
    return ++sink->blobs;
}

void sink_put_blob(struct sink *sink, uint32_t blob, struct span contents) {
    for (size_t done = 0; done < contents.size; done += BLOB_PART_SIZE)
        sink_put(
            sink, (struct cgz_header){.kind = CGZ_BLOB, .ring = blob},
            (struct span){contents.bytes + done, min_u64(contents.size - done, BLOB_PART_SIZE)});
}

struct error *sink_end(struct sink *sink, uint64_t time) {
    sink_put(sink, (struct cgz_header){.kind = CGZ_END, .ring = CGZ_NO_RING, .last_time = time},
             (struct span){});
    pthread_mutex_lock(&sink->lock);
    wait_until_queue_is_within(sink, 0);
    struct error *error = sink->error;
    sink->error = nullptr;
    pthread_mutex_unlock(&sink->lock);
    return error;
}

bool sink_is_full(const struct sink *sink) {
    return sink->size >= sink->size_limit;
}

bool sink_has_failed(const struct sink *sink) {
    return sink->failed;
}

bool sink_is_backed_up(const struct sink *sink) {
    return sink->waiting;
}

uint64_t sink_size(const struct sink *sink) {
    return sink->size;
}
