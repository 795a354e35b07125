#include "recorder/events/stream.h"

#include "formats/sample.h"
#include "recorder/events/plan.h"

#define LARGEST_RECORD (64 * KIB)

void stream_deinit(struct stream *stream) {
    ring_deinit(&stream->ring);
    buffer_deinit(&stream->records);
}

static void cover_time(struct cgz_header *header, uint64_t time) {
    header->first_time = header->first_time ? min_u64(header->first_time, time) : time;
    header->last_time = max_u64(header->last_time, time);
}

static void sight_task(struct stream *stream, const struct stream_context *context,
                       const struct record_origin *origin) {
    // Some kernels also give a task's event the wakeups that others send it, under their ids.
    bool may_be_waker = origin->event->attr.type == PERF_TYPE_TRACEPOINT &&
                        context->target->kind != TARGET_CPUS &&
                        !(origin->event->flags & EVENT_PROFILED);
    bool in_target = event_is_on_target(origin->event, context->target) && !may_be_waker;
    uint32_t key = origin->tid << 1 | in_target;
    uint32_t *recent = &stream->recent_tasks[key % REMEMBERED_TASKS];
    if (*recent == key)
        return;
    *recent = key;
    if (origin->tid && origin->tid != NO_ID)
        capture_sight(context->capture,
                      &(struct sighting){origin->time, origin->pid, origin->tid, in_target});
}

static void note_record(struct stream *stream, const struct stream_context *context,
                        const struct record *record) {
    struct sample sample;
    struct cursor fields;
    struct sideband birth;
    if (record->type == PERF_RECORD_SAMPLE) {
        if (!sample_decode_head(context->events, record, &sample))
            return;
        stream->counts.samples += sample.origin.event->flags & EVENT_PROFILED;
    } else if (!record_split_trailer(context->events, record, &sample.origin, &fields)) {
        return;
    } else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        stream->counts.switches += !!(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
    } else if (record->type == PERF_RECORD_LOST) {
        stream->counts.lost += record_lost_count(record);
    } else if (record->type == PERF_RECORD_MMAP2) {
        // We never ask for build ids, but the kernel leaks this flag from a tool that does.
        ((struct perf_event_header *)record_bytes(record).bytes)->misc &=
            (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
    } else if (context->births && record->type == PERF_RECORD_FORK &&
               sideband_decode(context->events, record, &birth)) {
        map_set(context->births, birth.tid, max_u64(1, birth.task.parent_tid));
    }
    cover_time(&stream->header, sample.origin.time);
    if (stream->header.kind == CGZ_RECORDS)
        sight_task(stream, context, &sample.origin);
}

// False if the ring is empty.
static bool take_records(struct stream *stream, const struct stream_context *context) {
    size_t start = stream->records.size;
    size_t copied =
        ring_copy(&stream->ring, context->chunk_size + LARGEST_RECORD - start, &stream->records);
    if (!copied)
        return false;
    struct span taken = {stream->records.bytes + start, copied};
    struct cursor records = cursor_over(taken);
    for (struct record record; record_next(&records, &record);)
        note_record(stream, context, &record);
    taken.size -= records.left;
    stream->records.size -= records.left;
    ring_release(&stream->ring, taken.size);
    if (stream->header.kind == CGZ_SIDEBAND)
        capture_hear(context->capture, taken);
    return taken.size;
}

static void pass_on(struct stream *stream, const struct stream_context *context) {
    sink_put(context->sink, stream->header, buffer_span(&stream->records));
    stream->records.size = stream->header.first_time = stream->header.last_time = 0;
}

bool stream_collect(struct stream *stream, const struct stream_context *context, bool flush) {
    pthread_mutex_lock(&stream->lock);
    bool took = false;
    size_t unread = ring_unread_size(&stream->ring);
    if (unread)
        stream->was_full =
            stream->ring.size - unread < min_u64(LARGEST_RECORD, stream->ring.size / 2);
    // One ring's worth at most, or a flood on one CPU would starve the others.
    for (size_t round = 0; round <= stream->ring.size / context->chunk_size + 1; round++) {
        took |= take_records(stream, context);
        if (stream->records.size < context->chunk_size)
            break;
        pass_on(stream, context);
    }
    if (flush && stream->records.size)
        pass_on(stream, context);
    pthread_mutex_unlock(&stream->lock);
    return took;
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
        uint32_t pid, tid;
        uint64_t time, trailer_id;
    } record = {
        {PERF_RECORD_LOST, 0, sizeof record}, 0, total - stream->counts.lost, NO_ID, NO_ID, time};
    buffer_append(&stream->records, &record, sizeof record);
    cover_time(&stream->header, time);
    stream->counts.lost = total;
}
