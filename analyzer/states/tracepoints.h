// Where the scheduler's tracepoints keep their fields, which differs from kernel to kernel.
#pragma once

#include "formats/trace.h"

struct raw_field {
    uint32_t offset;
    uint32_t size; // 0 if the format lacks it.
};

enum tracepoint_kind {
    TRACEPOINT_OTHER,
    TRACEPOINT_SWITCH,
    TRACEPOINT_WAKING,
    TRACEPOINT_WAKEUP,
    TRACEPOINT_WAKEUP_NEW,
};

struct tracepoint {
    enum tracepoint_kind kind;
    struct raw_field flags;
    struct raw_field current_id;
    struct raw_field current_comm;
    struct raw_field prev_state;
    struct raw_field other_id; // Of the next task, or the woken one.
    struct raw_field other_comm;
};

// From each tracepoint's id to its fact's index, plus one.
void tracepoint_facts_index(const struct trace *trace, struct map *index);
// TRACEPOINT_OTHER also for a format that is broken, or lacks the ids of its tasks.
struct tracepoint tracepoint_parse(const struct fact *fact);

// Empty if the sample is too short.
static inline struct span raw_bytes(struct span raw, struct raw_field field) {
    bool fits = field.size && (uint64_t)field.offset + field.size <= raw.size;
    return fits ? (struct span){raw.bytes + field.offset, field.size} : (struct span){};
}

static inline uint32_t raw_number(struct span raw, struct raw_field field, bool swapped) {
    struct cursor cursor = cursor_over(raw_bytes(raw, field));
    cursor.swapped = swapped;
    if (field.size == 4)
        return cursor_u32(&cursor);
    return field.size == 8 ? (uint32_t)cursor_u64(&cursor) : cursor_u8(&cursor);
}
