// Kernel records in host byte order: how to step through them, and the fields that all share.
// sample.h and sideband.h decode the rest.
#pragma once

#include "formats/cursor.h"
#include "formats/events.h"

#define RECORD_HEADER_SIZE 8
// The value of a pid, tid or cpu that the record does not give. The kernel writes the same for
// the last switch of a task that was already reaped.
#define NO_ID UINT32_MAX

struct record {
    uint32_t type;
    uint16_t misc;
    struct span body; // What follows the header.
};

// Who wrote a record, when and where.
struct record_origin {
    const struct event *event;
    uint64_t time; // 0 if the record does not give it.
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint32_t sideband_before; // In words. Only a sample_reader sets it.
};

// False at the end, where `records->overrun` tells whether a broken record was the reason.
static inline bool record_next(struct cursor *records, struct record *record) {
    size_t size = records->left < RECORD_HEADER_SIZE ? 0 : *(const packed_u16 *)(records->next + 6);
    if (__builtin_expect(size < RECORD_HEADER_SIZE || size > records->left, 0)) {
        records->overrun |= records->left > 0;
        return false;
    }
    record->type = *(const packed_u32 *)records->next;
    record->misc = *(const packed_u16 *)(records->next + 4);
    record->body = (struct span){records->next + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE};
    records->next += size;
    records->left -= size;
    return true;
}

// The record with its header.
static inline struct span record_bytes(const struct record *record) {
    return (struct span){record->body.bytes - RECORD_HEADER_SIZE,
                         record->body.size + RECORD_HEADER_SIZE};
}

// For a record that is not a sample: decodes its trailer, and sets `fields` over what precedes it.
[[nodiscard]] static inline bool record_split_trailer(const struct event_table *events,
                                                      const struct record *record,
                                                      struct record_origin *origin,
                                                      struct cursor *fields) {
    struct span body = record->body;
    *origin = (struct record_origin){events->list.items, 0, NO_ID, NO_ID, NO_ID};
    *fields = cursor_over(body);
    if (record->type >= FIRST_USER_RECORD_TYPE)
        return true;
    if (events->trailer_id_word > 0) {
        size_t from_end = (size_t)events->trailer_id_word * 8;
        if (from_end > body.size)
            return false;
        // An unknown id, like id 0, stands for the first event.
        uint64_t id = *(const packed_u64 *)(body.bytes + body.size - from_end);
        origin->event = event_by_id_or_first(events, id);
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an indexed table has an event.
    uint64_t has = origin->event->attr.sample_id_all ? origin->event->attr.sample_type : 0;
    size_t size = origin->event->trailer_size;
    if (size > body.size)
        return false;
    fields->left -= size;
    const packed_u64 *word = (const packed_u64 *)(body.bytes + fields->left);
    if (has & PERF_SAMPLE_TID) {
        origin->pid = ((const packed_u32 *)word)[0];
        origin->tid = ((const packed_u32 *)word++)[1];
    }
    if (has & PERF_SAMPLE_TIME)
        origin->time = *word++;
    if (has & PERF_SAMPLE_CPU)
        origin->cpu = *(const packed_u32 *)(word + !!(has & PERF_SAMPLE_ID) +
                                            !!(has & PERF_SAMPLE_STREAM_ID));
    return true;
}

// The time of a record of any type, or 0 if it has none or is broken.
uint64_t record_time(const struct event_table *events, const struct record *record);
// How many records a LOST record stands for; 0 for any other.
uint64_t record_lost_count(const struct record *record);
// The same for LOST_SAMPLES, unless a filter dropped them on purpose.
uint64_t record_lost_samples(const struct record *record);
