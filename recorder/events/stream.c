#include "recorder/events/stream.h"

#include <endian.h>

#include "formats/sample.h"
#include "recorder/events/plan.h"
#include "recorder/events/registers.h"

#define LARGEST_RECORD (64 * KIB)
// The ring was written on another CPU, and each record's place depends on the one before.
#define PREFETCH_DISTANCE KIB

// All our events have COMMON_FIELDS, so a sample begins with its id, perhaps an IP, and this, and
// any other record ends with this and its id.
struct stamp {
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
};

struct cgz_header stream_header(uint32_t cpu, bool sideband) {
    if (sideband || BYTE_ORDER != LITTLE_ENDIAN)
        return (struct cgz_header){.kind = sideband ? CGZ_SIDEBAND : CGZ_RECORDS, .ring = cpu};
    return (struct cgz_header){.kind = CGZ_SPLIT_RECORDS, .flags = CGZ_REQUIRED, .ring = cpu};
}

void stream_deinit(struct stream *stream) {
    ring_deinit(&stream->ring);
    cgz_split_deinit(&stream->chunk);
    buffer_deinit(&stream->wrapped);
}

static void cover_time(struct cgz_header *header, uint64_t time) {
    header->first_time = header->first_time ? min_u64(header->first_time, time) : time;
    header->last_time = max_u64(header->last_time, time);
}

static void sight_task(struct stream *stream, const struct stream_context *context,
                       const struct event *event, const struct stamp *stamp) {
    // Some kernels also give a task's event the wakeups that others send it, under their ids.
    bool may_be_waker = event->attr.type == PERF_TYPE_TRACEPOINT &&
                        context->target->kind != TARGET_CPUS && !(event->flags & EVENT_PROFILED);
    bool in_target = event_is_on_target(event, context->target) && !may_be_waker;
    uint32_t key = stamp->tid << 1 | in_target;
    uint32_t *recent = &stream->recent_tasks[key % REMEMBERED_TASKS];
    if (*recent == key)
        return;
    *recent = key;
    if (stamp->tid && stamp->tid != NO_ID)
        capture_sight(context->capture,
                      &(struct sighting){stamp->time, stamp->pid, stamp->tid, in_target});
}

static void gather(struct stream *stream, const struct record_parts *parts) {
    if (stream->header.kind == CGZ_SPLIT_RECORDS)
        cgz_split_add(&stream->chunk, parts);
    else
        buffer_append(&stream->chunk.records, parts->whole.bytes, parts->whole.size);
}

// For a record that is no sample, and has just been gathered.
static void note_record(struct stream *stream, const struct stream_context *context,
                        const struct record *record) {
    struct sideband birth;
    if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        stream->counts.switches += !!(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
    } else if (record->type == PERF_RECORD_LOST) {
        stream->counts.lost += record_lost_count(record);
    } else if (record->type == PERF_RECORD_MMAP2) {
        // We never ask for build ids, but the kernel leaks this flag from a tool that does.
        const struct buffer *gathered = &stream->chunk.records;
        uint8_t *copy = gathered->bytes + gathered->size - record_bytes(record).size;
        ((struct perf_event_header *)copy)->misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
    } else if (context->births && record->type == PERF_RECORD_FORK &&
               sideband_decode(context->events, record, &birth)) {
        map_set(context->births, birth.tid, max_u64(1, birth.task.parent_tid));
    }
}

// The chains of switches and wakeups repeat along with their records, and pack better in them.
static void find_stack(const struct event_table *events, const struct record *record,
                       struct record_parts *parts) {
    struct sample sample;
    if (!sample_decode_head(events, record, &sample) || !sample_decode_tail(&sample))
        return;
    if (sample.origin.event->flags & EVENT_PROFILED && sample_head_tells_place(&sample))
        parts->chain = (struct span){(const uint8_t *)sample.chain.items, 8 * sample.chain.count};
    parts->copy = sample.stack;
    // Threads' stacks lie whole powers of two apart, and would otherwise meet on the board.
    if (sample.registers.count > STACK_POINTER)
        parts->copy_address =
            sample.registers.items[STACK_POINTER] + 8 * hash_u64(sample.origin.tid);
}

static void take_record(struct stream *stream, const struct stream_context *context,
                        const struct record *record) {
    struct span bytes = record_bytes(record);
    const packed_u64 *words = (const packed_u64 *)bytes.bytes;
    size_t last_word = bytes.size / 8 - 1;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    // While attaching, sideband is read before its ids are indexed.
    const struct event *event =
        event_by_id_or_first(context->events, words[is_sample ? 1 : last_word]);
    uint64_t sample_fields = is_sample ? event->attr.sample_type : 0;
    size_t time_word = is_sample ? 3 + !!(sample_fields & PERF_SAMPLE_IP) : last_word - 1;
    struct record_parts parts = {bytes, time_word};
    if (sample_fields & PERF_SAMPLE_STACK_USER ||
        (sample_fields & PERF_SAMPLE_CALLCHAIN && event->flags & EVENT_PROFILED))
        find_stack(context->events, record, &parts);
    gather(stream, &parts);
    if (is_sample)
        stream->counts.samples += event->flags & EVENT_PROFILED;
    else
        note_record(stream, context, record);
    const struct stamp *stamp = (const struct stamp *)&words[time_word - 1];
    cover_time(&stream->header, stamp->time);
    if (stream->header.kind != CGZ_SIDEBAND)
        sight_task(stream, context, event, stamp);
}

// Stops at a full chunk, and at the end of the ring. Returns how much it took from the ring.
static size_t take_records(struct stream *stream, const struct stream_context *context) {
    const struct buffer *gathered = &stream->chunk.records;
    size_t start = gathered->size;
    struct span oldest = ring_peek(&stream->ring, &stream->wrapped);
    struct cursor records = cursor_over(oldest);
    for (struct record record;
         cgz_split_size(&stream->chunk) < context->chunk_size && record_next(&records, &record);) {
        __builtin_prefetch(records.next + PREFETCH_DISTANCE);
        take_record(stream, context, &record);
    }
    size_t taken = oldest.size - records.left;
    if (!taken)
        return 0;
    ring_release(&stream->ring, taken);
    if (stream->header.kind == CGZ_SIDEBAND)
        capture_hear(context->capture, (struct span){gathered->bytes + start, taken});
    return taken;
}

static void pass_on(struct stream *stream, const struct stream_context *context) {
    struct cgz_split *chunk = &stream->chunk;
    struct span frames[SPLIT_FRAMES] = {buffer_span(&chunk->records)};
    stream->header.size = (uint32_t)cgz_split_size(chunk);
    size_t count = stream->header.kind == CGZ_SPLIT_RECORDS ? cgz_split_finish(chunk, frames) : 1;
    sink_put_parts(context->sink, stream->header, frames, count);
    cgz_split_clear(chunk);
    stream->header.first_time = stream->header.last_time = 0;
}

bool stream_collect(struct stream *stream, const struct stream_context *context, bool flush) {
    pthread_mutex_lock(&stream->lock);
    size_t unread = ring_unread_size(&stream->ring);
    if (unread)
        stream->was_full =
            stream->ring.size - unread < min_u64(LARGEST_RECORD, stream->ring.size / 2);
    // No more than it holds now, or a flood on one CPU would starve the others.
    for (size_t done = 0, taken = 1; taken && done < unread; done += taken) {
        if (cgz_split_size(&stream->chunk) >= context->chunk_size)
            pass_on(stream, context);
        taken = take_records(stream, context);
    }
    if (cgz_split_size(&stream->chunk) >= (flush ? 1 : context->chunk_size))
        pass_on(stream, context);
    pthread_mutex_unlock(&stream->lock);
    return unread;
}

void stream_report_loss(struct stream *stream, uint64_t total, uint64_t time) {
    if (total <= stream->counts.lost)
        return;
    if (!stream->was_full) {
        stream->counts.discarded = total - stream->counts.lost;
        return;
    }
    struct {
        struct perf_event_header header;
        uint64_t id, count;
        struct stamp stamp;
        uint64_t trailer_id;
    } record = {
        {PERF_RECORD_LOST, 0, sizeof record}, 0, total - stream->counts.lost, {NO_ID, NO_ID, time}};
    gather(stream, &(struct record_parts){{(const uint8_t *)&record, sizeof record}});
    cover_time(&stream->header, time);
    stream->counts.lost = total;
}
