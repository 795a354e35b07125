// Sample records, decoded in two steps so that a question pays only for the fields it needs. All
// pointers lead into the record.
#pragma once

#include "formats/record.h"

struct words {
    const packed_u64 *items;
    size_t count;
};

struct sample {
    // The head: fields of fixed size.
    struct record_origin origin;
    uint16_t cpumode; // PERF_RECORD_MISC_USER, _KERNEL, ...
    uint64_t ip;
    uint64_t data_address;
    uint64_t period;
    struct span rest;

    // The tail. A field that the event does not record is empty.
    struct span counters; // For counter_reader.
    struct words chain;
    struct span raw;
    struct words branches;  // Three words each: from, to, flags. Newest first.
    uint64_t register_abi;  // PERF_SAMPLE_REGS_ABI_*
    struct words registers; // One for each bit of the attr's sample_regs_user.
    struct span stack;      // The part of the copy that the kernel filled. NULL without a copy.
    uint64_t cgroup;
};

// False if the record is broken or its event unknown.
[[nodiscard]] static inline bool sample_decode_head(const struct event_table *events,
                                                    const struct record *record,
                                                    struct sample *sample) {
    const packed_u64 *word = (const packed_u64 *)record->body.bytes;
    const struct event *event = events->list.items;
    if (events->sample_id_word >= 0) {
        if (record->body.size / 8 <= (size_t)events->sample_id_word)
            return false;
        if (!(event = event_by_id(events, word[events->sample_id_word])))
            return false;
    }
    uint64_t has = event->attr.sample_type;
    if (record->body.size < event->head_size)
        return false;
    sample->origin = (struct record_origin){event, 0, NO_ID, NO_ID, NO_ID};
    sample->cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    word += !!(has & PERF_SAMPLE_IDENTIFIER);
    sample->ip = has & PERF_SAMPLE_IP ? *word++ : 0;
    if (has & PERF_SAMPLE_TID) {
        sample->origin.pid = ((const packed_u32 *)word)[0];
        sample->origin.tid = ((const packed_u32 *)word++)[1];
    }
    if (has & PERF_SAMPLE_TIME)
        sample->origin.time = *word++;
    sample->data_address = has & PERF_SAMPLE_ADDR ? *word++ : 0;
    word += !!(has & PERF_SAMPLE_ID) + !!(has & PERF_SAMPLE_STREAM_ID);
    if (has & PERF_SAMPLE_CPU)
        sample->origin.cpu = *(const packed_u32 *)word++;
    sample->period = has & PERF_SAMPLE_PERIOD ? *word++ : event->default_period;
    sample->rest = (struct span){(const uint8_t *)word, record->body.size - event->head_size};
    return true;
}

// Tid 0 needs its chain to tell who it is, and a sample without an address to tell where it is.
static inline bool sample_head_tells_place(const struct sample *sample) {
    return sample->origin.tid && sample->ip;
}

// Moves records to `out` for as long as they are whole and the kernel's. A sample loses its tail,
// unless that has counters or branches, or the head does not tell its place.
void take_sample_heads(const struct event_table *events, struct cursor *records,
                       struct buffer *out);

// Follows sample_decode_head. False if the record is broken.
[[nodiscard]] bool sample_decode_tail(struct sample *sample);

struct counter_value {
    uint64_t id; // 0 if the format has none.
    uint64_t value;
};

// Steps through a sample's counters, or through what read() gave: the leader first.
struct counter_reader {
    struct cursor cursor;
    uint64_t format;
    uint64_t left;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

static inline void counter_reader_init(struct counter_reader *reader, uint64_t read_format,
                                       struct span counters) {
    *reader = (struct counter_reader){.cursor = cursor_over(counters), .format = read_format};
    // The times follow the first word, be that a group's size or a lone event's value.
    struct cursor times = reader->cursor;
    uint64_t first_word = cursor_u64(&times);
    if (read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        reader->enabled_ns = cursor_u64(&times);
    if (read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        reader->running_ns = cursor_u64(&times);
    reader->left = read_format & PERF_FORMAT_GROUP ? first_word : 1;
    if (read_format & PERF_FORMAT_GROUP)
        reader->cursor = times;
}

static inline bool counter_reader_next(struct counter_reader *reader,
                                       struct counter_value *counter) {
    if (!reader->left)
        return false;
    reader->left--;
    uint64_t format = reader->format;
    counter->value = cursor_u64(&reader->cursor);
    if (!(format & PERF_FORMAT_GROUP))
        cursor_take_array(&reader->cursor,
                          !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
                              !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING),
                          8);
    counter->id = format & PERF_FORMAT_ID ? cursor_u64(&reader->cursor) : 0;
    if (format & READ_FORMAT_LOST)
        cursor_u64(&reader->cursor);
    return !reader->cursor.overrun;
}
