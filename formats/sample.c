#include "formats/sample.h"

static inline struct words take_words(struct cursor *cursor, uint64_t count) {
    struct span span = cursor_take_array(cursor, count, 8);
    return (struct words){(const packed_u64 *)span.bytes, span.size / 8};
}

static struct span take_counters(struct cursor *cursor, uint64_t format) {
    const uint8_t *start = cursor->next;
    size_t before = cursor->left;
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    take_words(cursor, !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
                           !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
    cursor_take_array(
        cursor, count,
        8 * (size_t)(1 + !!(format & PERF_FORMAT_ID) + !!(format & READ_FORMAT_LOST)));
    return (struct span){start, before - cursor->left};
}

static struct words take_branches(struct cursor *cursor, uint64_t branch_type) {
    uint64_t count = cursor_u64(cursor);
    take_words(cursor, !!(branch_type & PERF_SAMPLE_BRANCH_HW_INDEX));
    struct span entries = cursor_take_array(cursor, count, 24);
    if (branch_type & BRANCH_SAMPLE_COUNTERS)
        take_words(cursor, count);
    return (struct words){(const packed_u64 *)entries.bytes, entries.size / 8};
}

static struct words take_registers(struct cursor *cursor, uint64_t mask, uint64_t *abi) {
    *abi = cursor_u64(cursor);
    return take_words(cursor, *abi ? (uint64_t)__builtin_popcountll(mask) : 0);
}

static struct span take_stack(struct cursor *cursor) {
    struct span copy = cursor_take(cursor, cursor_u64(cursor));
    if (!copy.size)
        return (struct span){};
    copy.size = min_u64(copy.size, cursor_u64(cursor));
    return copy;
}

// Skips what lies between the stack copy and the cgroup id.
static uint64_t take_cgroup(struct cursor *cursor, const struct perf_event_attr *attr) {
    uint64_t has = attr->sample_type;
    take_words(cursor, !!(has & PERF_SAMPLE_WEIGHT_TYPE) + !!(has & PERF_SAMPLE_DATA_SRC) +
                           !!(has & PERF_SAMPLE_TRANSACTION));
    uint64_t abi;
    if (has & PERF_SAMPLE_REGS_INTR)
        take_registers(cursor, attr->sample_regs_intr, &abi);
    take_words(cursor, !!(has & PERF_SAMPLE_PHYS_ADDR));
    return cursor_u64(cursor);
}

bool sample_decode_tail(struct sample *sample) {
    const struct perf_event_attr *attr = &sample->origin.event->attr;
    uint64_t has = attr->sample_type;
    struct cursor rest = cursor_over(sample->rest);
    struct span no_bytes = {};
    struct words no_words = {};
    sample->register_abi = PERF_SAMPLE_REGS_ABI_NONE;
    sample->counters = has & PERF_SAMPLE_READ ? take_counters(&rest, attr->read_format) : no_bytes;
    sample->chain = has & PERF_SAMPLE_CALLCHAIN ? take_words(&rest, cursor_u64(&rest)) : no_words;
    sample->raw = has & PERF_SAMPLE_RAW ? cursor_take(&rest, cursor_u32(&rest)) : no_bytes;
    sample->branches =
        has & PERF_SAMPLE_BRANCH_STACK ? take_branches(&rest, attr->branch_sample_type) : no_words;
    sample->registers = has & PERF_SAMPLE_REGS_USER
                            ? take_registers(&rest, attr->sample_regs_user, &sample->register_abi)
                            : no_words;
    sample->stack = has & PERF_SAMPLE_STACK_USER ? take_stack(&rest) : no_bytes;
    sample->cgroup = has & PERF_SAMPLE_CGROUP ? take_cgroup(&rest, attr) : 0;
    return !rest.overrun;
}

static inline size_t spare_tail_size(const struct event_table *events,
                                     const struct record *record) {
    struct sample sample;
    bool is_spare =
        record->type == PERF_RECORD_SAMPLE && sample_decode_head(events, record, &sample) &&
        sample_head_tells_place(&sample) &&
        !(sample.origin.event->attr.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK));
    return is_spare ? sample.rest.size : 0;
}

void take_sample_heads(const struct event_table *events, struct cursor *records,
                       struct buffer *out) {
    uint8_t *next = buffer_room(out, records->left);
    const uint8_t *end = records->next;
    struct cursor ahead = *records;
    for (struct record record;
         record_next(&ahead, &record) && record.type && record.type < FIRST_USER_RECORD_TYPE;
         end = ahead.next) {
        size_t size = record_bytes(&record).size - spare_tail_size(events, &record);
        memcpy(next, end, size);
        *(packed_u16 *)(next + 6) = (uint16_t)size;
        next += size;
    }
    cursor_take(records, (size_t)(end - records->next));
    out->size = (size_t)(next - out->bytes);
}
