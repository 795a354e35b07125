#include "formats/cgz_split.h"

#include "formats/little_endian.h"
#include "formats/record.h"

#define COLUMNS 4
#define STEP_MASK 0xffffff
#define LAST_TIME_WORD 255
#define SIZE_OFFSET 6 // In a record's header.

static size_t record_size_at(const uint8_t *record) {
    return le16toh(*(const packed_u16 *)(record + SIZE_OFFSET));
}

static void set_record_size(uint8_t *record, size_t size) {
    *(packed_u16 *)(record + SIZE_OFFSET) = htole16((uint16_t)size);
}

static size_t padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

void cgz_split_deinit(struct cgz_split *split) {
    buffer_deinit(&split->records);
    buffer_deinit(&split->stacks);
    vector_deinit(&split->steps);
}

// The kernel writes the size of the copy's room, the room, and how much of it is filled. A size of
// 0 stands alone. The rest of the room is whatever the ring held before.
static void add_without_stack(struct cgz_split *split, struct span record, struct span stack) {
    size_t start = split->records.size;
    size_t field = (size_t)(stack.bytes - record.bytes) - 8;
    size_t after = field + 8 + le64toh(*(const packed_u64 *)(record.bytes + field)) + 8;
    buffer_append(&split->records, record.bytes, field);
    append_le64(&split->records, 0);
    buffer_append(&split->records, record.bytes + after, record.size - after);
    set_record_size(split->records.bytes + start, split->records.size - start);
    if (!stack.size)
        return;
    append_le32(&split->stacks, (uint32_t)start);
    append_le16(&split->stacks, (uint16_t)field);
    append_le16(&split->stacks, (uint16_t)stack.size);
    buffer_append(&split->stacks, stack.bytes, stack.size);
    buffer_repeat(&split->stacks, 0, padded(stack.size) - stack.size);
}

void cgz_split_add(struct cgz_split *split, struct span record, size_t time_word,
                   struct span stack) {
    size_t start = split->records.size;
    if (stack.bytes)
        add_without_stack(split, record, stack);
    else
        buffer_append(&split->records, record.bytes, record.size);
    if (!time_word || time_word > LAST_TIME_WORD) {
        vector_push(&split->steps, 0);
        return;
    }
    uint64_t step = le64toh(((const packed_u64 *)record.bytes)[time_word]) - split->time;
    split->time += step;
    ((packed_u64 *)(split->records.bytes + start))[time_word] =
        htole64(step & ~(uint64_t)STEP_MASK);
    vector_push(&split->steps, (uint32_t)(step << 8 | time_word));
}

void cgz_split_finish(struct cgz_split *split) {
    size_t count = split->steps.count;
    const uint32_t *steps = split->steps.items;
    uint8_t *columns = buffer_room(&split->records, COLUMNS * count);
    for (size_t i = 0; i < count; i++) {
        uint32_t step = steps[i];
        columns[i] = (uint8_t)step;
        columns[count + i] = (uint8_t)(step >> 8);
        columns[2 * count + i] = (uint8_t)(step >> 16);
        columns[3 * count + i] = (uint8_t)(step >> 24);
    }
    split->records.size += COLUMNS * count;
    append_le32(&split->records, (uint32_t)count);
}

void cgz_split_clear(struct cgz_split *split) {
    split->records.size = split->stacks.size = split->steps.count = split->time = 0;
}

bool cgz_join_times(struct buffer *records) {
    if (records->size < 4)
        return false;
    records->size -= 4;
    size_t count = le32toh(*(const packed_u32 *)(records->bytes + records->size));
    if (count > records->size / COLUMNS)
        return false;
    records->size -= COLUMNS * count;
    uint8_t *record = records->bytes;
    const uint8_t *columns = record + records->size;
    uint64_t time = 0;
    for (size_t i = 0; i < count; i++) {
        size_t left = (size_t)(columns - record), word = columns[i];
        size_t size = left < RECORD_HEADER_SIZE ? 0 : record_size_at(record);
        if (size > left || word >= size / 8)
            return false;
        if (word) {
            packed_u64 *field = (packed_u64 *)record + word;
            time += le64toh(*field) + (columns[count + i] | (uint32_t)columns[2 * count + i] << 8 |
                                       (uint32_t)columns[3 * count + i] << 16);
            *field = htole64(time);
        }
        record += size;
    }
    return record == columns;
}

// A copy's entry is as long as what its record gains, so writing never overtakes reading.
bool cgz_join_stacks(struct span records, struct buffer *joined) {
    struct cursor stacks = cursor_over_little_endian(buffer_span(joined));
    cursor_take(&stacks, records.size);
    uint8_t *out = joined->bytes;
    size_t done = 0;
    while (stacks.left) {
        uint64_t start = cursor_u32(&stacks);
        size_t field = cursor_u16(&stacks), filled = cursor_u16(&stacks);
        struct span stack = cursor_take(&stacks, padded(filled));
        if (stacks.overrun || !filled || start < done || field < RECORD_HEADER_SIZE ||
            start + field + 8 > records.size)
            return false;
        size_t size = record_size_at(records.bytes + start) + stack.size + 8;
        if (size > UINT16_MAX)
            return false;
        out = mempcpy(out, records.bytes + done, start + field - done);
        set_record_size(out - field, size);
        *(packed_u64 *)out = htole64(stack.size);
        memmove(out + 8, stack.bytes, stack.size);
        out += 8 + stack.size;
        *(packed_u64 *)out = htole64(filled);
        out += 8;
        done = start + field + 8;
    }
    memcpy(out, records.bytes + done, records.size - done);
    return true;
}
