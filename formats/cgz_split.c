#include "formats/cgz_split.h"

#include "formats/little_endian.h"
#include "formats/record.h"

#define COLUMNS 4
#define STEP_MASK 0xffffff
#define LAST_TIME_WORD 255
#define IP_WORD 2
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
    buffer_deinit(&split->chains);
    buffer_deinit(&split->copies);
    copy_encoder_deinit(&split->encoder);
    vector_deinit(&split->steps);
}

// Says which record, and which field of it, gets something back. `end` is that of the last such.
static void add_entry(struct buffer *entries, size_t *end, size_t start, size_t field,
                      size_t amount) {
    append_le64(entries, (start - *end) | (uint64_t)field << 32 | (uint64_t)amount << 48);
    *end = start + field + 8;
}

// A chain's first address, which follows a marker, mostly repeats the IP.
static void shift_first_address(packed_u64 *chain, size_t count, uint64_t amount) {
    if (count > 1)
        chain[1] = htole64(le64toh(chain[1]) + amount);
}

static uint64_t word_at(const uint8_t *record, size_t word) {
    return le64toh(((const packed_u64 *)record)[word]);
}

// Keeps what precedes the size field of `contents`, and a size of 0. Returns the field's offset.
static size_t keep_before(struct cgz_split *split, const struct record_parts *parts, size_t done,
                          struct span contents) {
    size_t field = (size_t)(contents.bytes - parts->whole.bytes) - 8;
    buffer_append(&split->records, parts->whole.bytes + done, field - done);
    append_le64(&split->records, 0);
    return field;
}

// These two return how much of the record is dealt with.

static size_t take_chain(struct cgz_split *split, const struct record_parts *parts) {
    struct span chain = parts->chain;
    size_t start = split->records.size, field = keep_before(split, parts, 0, chain);
    add_entry(&split->chains, &split->chain_end, start, field, chain.size / 8);
    packed_u64 *kept = (packed_u64 *)buffer_room(&split->chains, chain.size);
    buffer_append(&split->chains, chain.bytes, chain.size);
    shift_first_address(kept, chain.size / 8, -word_at(parts->whole.bytes, IP_WORD));
    split->chains_size += chain.size;
    return field + 8 + chain.size;
}

// The kernel writes the size of the copy's room, the room, and how much of it is filled. A size of
// 0 stands alone. The rest of the room is whatever the ring held before.
static size_t take_copy(struct cgz_split *split, const struct record_parts *parts, size_t done) {
    size_t start = split->records.size + split->chains_size - done;
    size_t field = keep_before(split, parts, done, parts->copy);
    if (parts->copy.size) {
        add_entry(&split->copies, &split->copy_end, start, field, parts->copy.size);
        copy_encode(&split->encoder, parts->copy, parts->copy_address, &split->copies);
        split->copies_size += padded(parts->copy.size) + 8;
    }
    return field + 8 + word_at(parts->whole.bytes + field, 0) + 8;
}

static void take_time(struct cgz_split *split, uint8_t *record, size_t word) {
    if (!word || word > LAST_TIME_WORD) {
        vector_push(&split->steps, 0);
        return;
    }
    uint64_t step = word_at(record, word) - split->time;
    split->time += step;
    ((packed_u64 *)record)[word] = htole64(step & ~(uint64_t)STEP_MASK);
    vector_push(&split->steps, (uint32_t)(step << 8 | word));
}

void cgz_split_add(struct cgz_split *split, const struct record_parts *parts) {
    size_t start = split->records.size;
    size_t done = parts->chain.size ? take_chain(split, parts) : 0;
    if (parts->copy.bytes)
        done = take_copy(split, parts, done);
    buffer_append(&split->records, parts->whole.bytes + done, parts->whole.size - done);
    if (done)
        set_record_size(split->records.bytes + start, split->records.size - start);
    take_time(split, split->records.bytes + start, parts->time_word);
}

size_t cgz_split_finish(struct cgz_split *split, struct span frames[SPLIT_FRAMES]) {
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
    frames[SPLIT_RECORDS] = buffer_span(&split->records);
    frames[SPLIT_CHAINS] = buffer_span(&split->chains);
    frames[SPLIT_COPIES] = buffer_span(&split->copies);
    frames[SPLIT_CODES] = buffer_span(&split->encoder.codes);
    frames[SPLIT_WORDS] = buffer_span(&split->encoder.words);
    enum split_frame last = split->copies.size   ? SPLIT_WORDS
                            : split->chains.size ? SPLIT_CHAINS
                                                 : SPLIT_RECORDS;
    return (size_t)last + 1;
}

void cgz_split_clear(struct cgz_split *split) {
    split->records.size = split->chains.size = split->copies.size = split->steps.count = 0;
    split->time = split->chains_size = split->copies_size = split->chain_end = split->copy_end = 0;
    copy_encoder_clear(&split->encoder);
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

// Copies records, and makes room in them for what was taken out.
struct joiner {
    struct span records;
    size_t done;
    size_t spare; // How much they may still gain.
    uint8_t *out;
};

// The records are within the limit.
static struct joiner joiner_into(struct buffer *joined, struct span records, size_t limit) {
    joined->size = 0;
    return (struct joiner){records, 0, limit - records.size, buffer_room(joined, limit)};
}

// Returns the field's new place, with `gain` bytes of room after it. NULL if there is no such
// field.
static inline packed_u64 *widen_field(struct joiner *joiner, uint64_t start, size_t field,
                                      size_t gain) {
    if (start < joiner->done || field < RECORD_HEADER_SIZE ||
        start + field + 8 > joiner->records.size || gain > joiner->spare)
        return nullptr;
    size_t size = record_size_at(joiner->records.bytes + start) + gain;
    if (size > UINT16_MAX)
        return nullptr;
    uint8_t *place =
        mempcpy(joiner->out, joiner->records.bytes + joiner->done, start + field - joiner->done);
    set_record_size(place - field, size);
    joiner->out = place + 8 + gain;
    joiner->done = start + field + 8;
    joiner->spare -= gain;
    return (packed_u64 *)place;
}

static void finish_joining(const struct joiner *joiner, struct buffer *joined) {
    joined->size = (size_t)(joiner->out - joined->bytes);
    buffer_append(joined, joiner->records.bytes + joiner->done,
                  joiner->records.size - joiner->done);
}

bool cgz_join_chains(struct span records, struct span chains, size_t limit, struct buffer *joined) {
    struct joiner joiner = joiner_into(joined, records, limit);
    for (struct cursor entries = cursor_over_little_endian(chains); entries.left;) {
        uint64_t start = joiner.done + cursor_u32(&entries);
        size_t field = cursor_u16(&entries), count = cursor_u16(&entries);
        struct span chain = cursor_take(&entries, 8 * count);
        packed_u64 *place = widen_field(&joiner, start, field, chain.size);
        if (entries.overrun || !place || field / 8 <= IP_WORD)
            return false;
        *place = htole64(count);
        memcpy(place + 1, chain.bytes, chain.size);
        shift_first_address(place + 1, count, word_at(records.bytes + start, IP_WORD));
    }
    finish_joining(&joiner, joined);
    return true;
}

bool cgz_join_copies(struct span records, struct span copies, struct copy_decoder *decoder,
                     size_t limit, struct buffer *joined) {
    struct joiner joiner = joiner_into(joined, records, limit);
    for (struct cursor entries = cursor_over_little_endian(copies); entries.left;) {
        uint64_t start = (decoder ? joiner.done : 0) + cursor_u32(&entries);
        uint16_t field = cursor_u16(&entries), filled = cursor_u16(&entries);
        size_t size = padded(filled);
        const void *copy =
            decoder ? copy_decode(decoder, &entries, filled) : cursor_take(&entries, size).bytes;
        packed_u64 *place = widen_field(&joiner, start, field, size + 8);
        if (entries.overrun || !filled || !copy || !place)
            return false;
        *place = htole64(size);
        *(packed_u64 *)mempcpy(place + 1, copy, size) = htole64(filled);
    }
    finish_joining(&joiner, joined);
    return true;
}
