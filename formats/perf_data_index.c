// Splits a run of perf.data records into chunks, and copies the sideband out.
//
// Only a hop from header to header tells where records begin, and that is serial. So each worker
// guesses the first boundary in a segment and hops from there, and a serial step checks that the
// hop through the previous segment landed on that guess. If not, it hops again from the true
// boundary. The result is thus that of one serial hop, whatever the guesses were.
//
// Where only the heads of samples are wanted, and stack copies are most of the file, the heads go
// to a spool on the way. The chunks then lie there, and the file is read only once.
#include <errno.h>

#include "formats/perf_data.h"
#include "formats/readers.h"
#include "formats/sample.h"
#include "formats/sideband.h"
#include "src/file.h"

#define SEGMENT_SIZE (4 * MIB)
#define CHUNK_SIZE (128 * KIB) // Small enough to be still in the cache when it is decoded.
#define WINDOW_SIZE (256 * KIB)
#define PEEK_SIZE 512
#define LARGE_SAMPLE_SIZE (12 * KIB)
#define MAX_MESSAGE_SIZE 512
#define LARGE_STACK_COPY (2 * KIB)
#define GUESS_STEPS (256 * KIB)

// One worker's view of the file.
struct window {
    uint8_t *bytes;
    uint64_t from;
    uint64_t to;
    bool peeks; // The last sample was large, so that reading only headers is cheaper.
    int error_number;
};

// The offsets of the last two ends of a round, or 0. In a round perf empties each ring once, so
// what it wrote before the earlier one is older than all that it would write after the later.
struct rounds {
    uint64_t earlier;
    uint64_t later;
};

// What a hop found in the records that begin in one segment.
struct segment {
    uint64_t first;         // Where the hop began,
    uint64_t next;          // and where that of the next segment must.
    uint64_t damage_offset; // Of the first; UINT64_MAX if there is none.
    bool cut;               // In its last record.
    struct rounds rounds;
    chunk_vector chunks;
    bool chunk_open; // The last chunk can still grow.
    struct buffer sideband;
    struct buffer heads; // Offsets of chunks are of this, if there is a spool for it.
    tool_record_vector tool_records;
};

struct indexer {
    struct perf_data *file;
    int fd;
    bool swapped;
    uint64_t from;
    uint64_t to;
    uint64_t next;          // The first boundary after the segments that were checked.
    uint64_t damage_offset; // Of the first; UINT64_MAX if there is none.
    bool cut;
    struct rounds rounds;
    struct spool *heads; // May be NULL.
    struct window *windows;
    struct segment *segments;
    size_t slots;
};

// The bytes from `offset` on: at least `size` of them, or all that there are.
static struct span view(const struct indexer *indexer, struct window *window, uint64_t offset,
                        size_t size) {
    if (offset < window->from || min_u64(offset + size, indexer->to) > window->to) {
        if (!window->bytes)
            window->bytes = reallocate(nullptr, WINDOW_SIZE, 1);
        window->from = offset;
        bool peeks = window->peeks && size <= PEEK_SIZE;
        window->to = min_u64(offset + (peeks ? PEEK_SIZE : WINDOW_SIZE), indexer->to);
        if (!read_fully_at(indexer->fd, window->bytes, window->to - offset, offset)) {
            window->error_number = errno;
            memset(window->bytes, 0, WINDOW_SIZE);
        }
    }
    return (struct span){window->bytes + (offset - window->from), window->to - offset};
}

// Whether sound headers lead from here to the end, or further than any record could reach that
// merely contains them: the unused part of a stack copy is full of stale records.
static bool leads_on(struct span bytes, bool swapped, size_t *steps_left) {
    for (size_t at = 0; *steps_left; --*steps_left) {
        if (at == bytes.size || at > MAX_RECORD_SIZE)
            return true;
        struct span rest = {bytes.bytes + at, bytes.size - at};
        struct record_extent header = measure_record(rest, swapped);
        if (!header.size || header.size > rest.size ||
            (header.type < FIRST_USER_RECORD_TYPE && header.size % 8))
            break;
        at += header.size;
    }
    return false;
}

// The first likely boundary from `offset` on, or `limit`.
static uint64_t guess_boundary(const struct indexer *indexer, struct window *window,
                               uint64_t offset, uint64_t limit, size_t *steps_left) {
    for (; offset < limit && *steps_left; offset++)
        if (leads_on(view(indexer, window, offset, 2 * MAX_RECORD_SIZE + 1), indexer->swapped,
                     steps_left))
            return offset;
    return limit;
}

static void add_to_chunk(struct segment *segment, int fd, uint64_t from, uint64_t to) {
    if (!segment->chunk_open || from - vector_last(&segment->chunks)->offset >= CHUNK_SIZE)
        vector_push(&segment->chunks, (struct trace_chunk){fd, from, .ring = NO_ID,
                                                           (uint32_t)(segment->sideband.size / 8)});
    segment->chunk_open = true;
    struct trace_chunk *chunk = vector_last(&segment->chunks);
    chunk->size = (uint32_t)(to - chunk->offset);
}

static bool belongs_in_chunk(uint32_t type) {
    return type && type < FIRST_USER_RECORD_TYPE && !record_is_sideband(type);
}

// Steps over such records in host byte order, up to the first that begins at or after `reach`, and
// returns their size. Nearly all the time goes here.
static size_t measure_run(struct span bytes, size_t reach) {
    size_t at = 0;
    while (at < reach && at + RECORD_HEADER_SIZE <= bytes.size) {
        size_t size = *(const packed_u16 *)(bytes.bytes + at + 6);
        if (!belongs_in_chunk(*(const packed_u32 *)(bytes.bytes + at)) ||
            size < RECORD_HEADER_SIZE || at + size > bytes.size)
            break;
        at += size;
    }
    return at;
}

static void add_round(struct rounds *rounds, uint64_t offset) {
    if (offset)
        *rounds = (struct rounds){rounds->later, offset};
}

// `perf record -o - 2>&1` mixes its messages into the records. Returns the length of one, or 0.
static size_t message_length(struct span bytes) {
    static const char start[] = "[ perf record: ";
    if (bytes.size < sizeof start || memcmp(bytes.bytes, start, sizeof start - 1) != 0)
        return 0;
    const uint8_t *end = memchr(bytes.bytes, '\n', min_u64(bytes.size, MAX_MESSAGE_SIZE));
    return end ? (size_t)(end + 1 - bytes.bytes) : 0;
}

// Gets past bytes that are no record.
static void recover(const struct indexer *indexer, struct window *window, struct segment *segment,
                    uint64_t limit, size_t *steps_left) {
    uint64_t offset = segment->next;
    struct span bytes = view(indexer, window, offset, MAX_MESSAGE_SIZE);
    segment->chunk_open = false;
    segment->next += message_length(bytes);
    if (segment->next > offset)
        return;
    uint64_t size = measure_record(bytes, indexer->swapped).size;
    if (bytes.size < RECORD_HEADER_SIZE || (size && size < MAX_RECORD_SIZE)) {
        segment->cut = true;
        segment->next = indexer->to;
        return;
    }
    segment->damage_offset = min_u64(segment->damage_offset, offset);
    segment->next = guess_boundary(indexer, window, offset + 1, limit, steps_left);
}

static void add_head(const struct indexer *indexer, struct segment *segment, struct span bytes) {
    size_t from = segment->heads.size;
    struct cursor record = cursor_over(bytes);
    take_sample_heads(&indexer->file->trace->events, &record, &segment->heads);
    add_to_chunk(segment, indexer->heads->fd, from, segment->heads.size);
}

static void take_record(const struct indexer *indexer, struct window *window,
                        struct segment *segment, struct record_extent header) {
    uint64_t offset = segment->next;
    if (header.type == PERF_RECORD_SAMPLE)
        window->peeks = header.size >= LARGE_SAMPLE_SIZE && !indexer->heads;
    if (record_is_sideband(header.type)) {
        buffer_append(&segment->sideband, view(indexer, window, offset, header.size).bytes,
                      header.size);
        // Only a new chunk can tell that sideband precedes it which it does not hold.
        segment->chunk_open &= !indexer->heads;
    } else if (belongs_in_chunk(header.type) && indexer->heads) {
        add_head(indexer, segment,
                 (struct span){view(indexer, window, offset, header.size).bytes, header.size});
    } else if (belongs_in_chunk(header.type)) {
        add_to_chunk(segment, indexer->fd, offset, offset + header.size);
    } else if (header.type == TOOL_FINISHED_ROUND) {
        add_round(&segment->rounds, offset);
    } else {
        vector_push(&segment->tool_records,
                    (struct tool_record){header.type, {indexer->fd, offset, header.size}});
        // record_next cannot step over a payload. simpleperf may put a record after each sample.
        if (header.size >= MAX_RECORD_SIZE || header.type < SIMPLEPERF_FIRST_TYPE)
            segment->chunk_open = false;
    }
    segment->next += header.size;
}

static void hop(const struct indexer *indexer, struct window *window, struct segment *segment,
                uint64_t first, uint64_t limit) {
    segment->first = segment->next = first;
    segment->damage_offset = UINT64_MAX;
    segment->rounds = (struct rounds){};
    segment->cut = segment->chunk_open = false;
    segment->chunks.count = segment->sideband.size = segment->tool_records.count = 0;
    segment->heads.size = 0;
    size_t steps_left = GUESS_STEPS;
    while (segment->next < limit) {
        uint64_t offset = segment->next;
        struct span bytes = view(indexer, window, offset, 2 * (size_t)RECORD_HEADER_SIZE);
        size_t run = indexer->swapped || indexer->heads
                         ? 0
                         : measure_run(bytes, min_u64(limit - offset, CHUNK_SIZE / 8));
        if (run) {
            add_to_chunk(segment, indexer->fd, offset, offset + run);
            segment->next += run;
            continue;
        }
        struct record_extent header = measure_record(bytes, indexer->swapped);
        if (header.size && header.size <= indexer->to - offset)
            take_record(indexer, window, segment, header);
        else
            recover(indexer, window, segment, limit, &steps_left);
    }
}

static uint64_t segment_start(const struct indexer *indexer, size_t job) {
    return min_u64(indexer->from + job * SEGMENT_SIZE, indexer->to);
}

static struct error *hop_from_guess(void *argument, size_t job, unsigned worker) {
    const struct indexer *indexer = argument;
    struct window *window = &indexer->windows[worker];
    uint64_t first = segment_start(indexer, job);
    uint64_t limit = segment_start(indexer, job + 1);
    size_t steps_left = GUESS_STEPS;
    if (job)
        first = guess_boundary(indexer, window, first, min_u64(first + MAX_RECORD_SIZE, limit),
                               &steps_left);
    // A local copy, since neighbouring slots share cache lines.
    struct segment segment = indexer->segments[job % indexer->slots];
    hop(indexer, window, &segment, first, limit);
    indexer->segments[job % indexer->slots] = segment;
    errno = window->error_number;
    return errno ? error_from_errno("cannot read it") : nullptr;
}

static void keep_tool_record(const struct indexer *indexer, const struct tool_record *record) {
    struct perf_data *file = indexer->file;
    file->held_size += sizeof *record;
    if (record->type != TOOL_COMPRESSED && record->type != TOOL_COMPRESSED2) {
        vector_push(&file->tool_records, *record);
        file->held_size += record->type == TOOL_HARDWARE_TRACE ? 0 : record->bytes.size;
    } else if (record->bytes.offset < indexer->damage_offset) {
        // The stream has no checksum, so after a hole it could unpack to anything.
        vector_push(&file->compressed, *record);
    }
}

static struct error *check_and_keep(void *argument, size_t job, unsigned worker) {
    struct indexer *indexer = argument;
    struct trace *trace = indexer->file->trace;
    struct segment *segment = &indexer->segments[job % indexer->slots];
    if (segment->first != indexer->next)
        hop(indexer, &indexer->windows[worker], segment, indexer->next,
            segment_start(indexer, job + 1));
    indexer->next = segment->next;
    indexer->damage_offset = min_u64(indexer->damage_offset, segment->damage_offset);
    indexer->cut |= segment->cut;
    add_round(&indexer->rounds, segment->rounds.earlier);
    add_round(&indexer->rounds, segment->rounds.later);
    vector_for_each (chunk, &segment->chunks) {
        chunk->sideband_before += (uint32_t)(trace->sideband.size / 8);
        chunk->offset += indexer->heads ? indexer->heads->size : 0;
        vector_push(&trace->chunks, *chunk);
    }
    if (indexer->heads)
        RETURN_IF_ERROR(spool_append(indexer->heads, buffer_span(&segment->heads)));
    vector_for_each (record, &segment->tool_records)
        keep_tool_record(indexer, record);
    buffer_append(&trace->sideband, segment->sideband.bytes, segment->sideband.size);
    return check_held_size(trace, indexer->file->held_size);
}

static void report_end(const struct indexer *indexer, bool unpacked) {
    struct perf_data *file = indexer->file;
    const struct trace *trace = file->trace;
    if (indexer->damage_offset != UINT64_MAX)
        notes_add(trace->damage, "%s: some records are damaged and left out", trace->path);
    if (indexer->rounds.earlier)
        file->settled = (struct file_part){indexer->fd, 0, indexer->rounds.earlier};
    if (!indexer->cut || file->is_cut)
        return;
    // When its last block does not fit the last record, perf itself exits without writing the rest.
    if (unpacked)
        notes_add(trace->notes, "%s: `perf record -z` did not write its last few records",
                  trace->path);
    else
        perf_data_note_cut(file, "the file was cut short");
}

// A cut file keeps its own offsets, which tell how much of it is settled.
static bool gains_by_heads(struct perf_data *file, struct file_part records) {
    bool copies_stacks = false;
    vector_for_each (event, &file->trace->events.list) {
        if (event->attr.context_switch)
            return false;
        copies_stacks |= event->attr.sample_stack_user >= LARGE_STACK_COPY;
    }
    return copies_stacks && !file->is_cut && !file->is_sieved && records.size > SEGMENT_SIZE &&
           perf_data_prepare_heads(file);
}

// `heads` may be NULL.
static struct error *index_once(struct perf_data *file, struct file_part records, bool unpacked,
                                struct spool *heads) {
    const struct workers *workers = file->workers;
    size_t slots = 4 * (size_t)workers->count;
    AUTO_FREE struct window *windows = allocate_zeroed(workers->count, sizeof *windows);
    AUTO_FREE struct segment *segments = allocate_zeroed(slots, sizeof *segments);
    struct indexer indexer = {.file = file,
                              .fd = records.fd,
                              .swapped = file->trace->swapped,
                              .from = records.offset,
                              .to = records.offset + records.size,
                              .next = records.offset,
                              .damage_offset = UINT64_MAX,
                              .heads = heads,
                              .windows = windows,
                              .segments = segments,
                              .slots = slots};
    struct error *error =
        workers_run_pipeline(workers, "Indexing", (records.size + SEGMENT_SIZE - 1) / SEGMENT_SIZE,
                             slots, hop_from_guess, check_and_keep, &indexer);
    for (size_t i = 0; i < workers->count; i++)
        free(windows[i].bytes);
    for (size_t i = 0; i < slots; i++) {
        vector_deinit(&segments[i].chunks);
        buffer_deinit(&segments[i].sideband);
        buffer_deinit(&segments[i].heads);
        vector_deinit(&segments[i].tool_records);
    }
    if (!error && heads)
        error = spool_flush(heads);
    if (!error)
        report_end(&indexer, unpacked);
    return error;
}

// If this fails, as in a full temporary folder, it takes back all that it found.
static bool index_heads(struct perf_data *file, struct file_part records, bool unpacked) {
    struct trace *trace = file->trace;
    const struct perf_data before = *file;
    size_t chunks = trace->chunks.count, sideband_size = trace->sideband.size;
    CLEANUP(spool_deinit) struct spool heads;
    struct error *error = spool_init(&heads, trace);
    if (!error && !(error = index_once(file, records, unpacked, &heads)))
        return true;
    error_destroy(error);
    trace->chunks.count = chunks;
    trace->sideband.size = sideband_size;
    file->tool_records.count = before.tool_records.count;
    file->compressed.count = before.compressed.count;
    file->held_size = before.held_size;
    spool_discard(&heads);
    return false;
}

struct error *perf_data_index(struct perf_data *file, struct file_part records, bool unpacked) {
    if (gains_by_heads(file, records) && index_heads(file, records, unpacked))
        return nullptr;
    return index_once(file, records, unpacked, nullptr);
}
