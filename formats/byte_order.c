#include "formats/byte_order.h"

#include "formats/record.h"

#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

// The width of each number that begins a record. After a '*' all the rest are words.
static const char *const layouts[] = {
    [PERF_RECORD_MMAP] = "44888",
    [PERF_RECORD_LOST] = "*",
    [PERF_RECORD_COMM] = "44",
    [PERF_RECORD_EXIT] = "4444*",
    [PERF_RECORD_THROTTLE] = "*",
    [PERF_RECORD_UNTHROTTLE] = "*",
    [PERF_RECORD_FORK] = "4444*",
    [PERF_RECORD_READ] = "44*",
    [PERF_RECORD_MMAP2] = "44888448844",
    [PERF_RECORD_AUX] = "*",
    [PERF_RECORD_ITRACE_START] = "44",
    [PERF_RECORD_LOST_SAMPLES] = "*",
    [PERF_RECORD_SWITCH_CPU_WIDE] = "44",
    [PERF_RECORD_NAMESPACES] = "44*",
    [PERF_RECORD_KSYMBOL] = "8422",
    [PERF_RECORD_BPF_EVENT] = "224",
    [PERF_RECORD_CGROUP] = "8",
    [PERF_RECORD_TEXT_POKE] = "822",
    [RECORD_CALLCHAIN_DEFERRED] = "*",
};

// A 'b' is a word's worth of bytes.
static const char mapping_with_build_id[] = "44888bbb44";

// The cursors in this file are swapped, and over bytes that may be written. So each of these reads
// a number, and puts it back in our order.
static void put_back(const struct cursor *cursor, const void *number, size_t size) {
    if (!cursor->overrun)
        memcpy((uint8_t *)cursor->next - size, number, size);
}

static uint16_t swap_u16(struct cursor *cursor) {
    uint16_t number = cursor_u16(cursor);
    put_back(cursor, &number, sizeof number);
    return number;
}

static uint32_t swap_u32(struct cursor *cursor) {
    uint32_t number = cursor_u32(cursor);
    put_back(cursor, &number, sizeof number);
    return number;
}

static uint64_t swap_word(struct cursor *cursor) {
    uint64_t number = cursor_u64(cursor);
    put_back(cursor, &number, sizeof number);
    return number;
}

static void swap_words(struct cursor *cursor, uint64_t count) {
    for (count = min_u64(count, cursor->left / 8); count; count--)
        swap_word(cursor);
}

static void swap_layout(struct cursor *cursor, const char *layout) {
    for (; *layout; layout++)
        if (*layout == '2')
            swap_u16(cursor);
        else if (*layout == '4')
            swap_u32(cursor);
        else if (*layout == 'b')
            cursor_take(cursor, 8);
        else
            swap_words(cursor, *layout == '*' ? UINT64_MAX : 1);
}

// The fields that a sample begins with and a trailer consists of. IDENTIFIER is not among them.
static void swap_common_fields(struct cursor *cursor, uint64_t has) {
    swap_layout(cursor, has & PERF_SAMPLE_TID ? "44" : "");
    swap_words(cursor,
               (uint64_t)__builtin_popcountll(has & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                                                     PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    swap_layout(cursor, has & PERF_SAMPLE_CPU ? "44" : "");
}

static void swap_counters(struct cursor *cursor, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? swap_word(cursor) : 1;
    swap_words(cursor, !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
                           !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
    swap_words(cursor, count * (1 + !!(format & PERF_FORMAT_ID) + !!(format & READ_FORMAT_LOST)));
}

// Bit fields fill their word from the top on a big-endian host, and from the bottom on others.
static uint64_t mirror_branch_flags(uint64_t flags) {
    static const uint8_t widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3};
    uint64_t mirrored = 0;
    for (unsigned i = 0, low = 0; i < ARRAY_SIZE(widths); low += widths[i++]) {
        unsigned high = 64 - low - widths[i];
        uint64_t field = flags >> (HOST_IS_BIG_ENDIAN ? low : high) & ((1u << widths[i]) - 1);
        mirrored |= field << (HOST_IS_BIG_ENDIAN ? high : low);
    }
    return mirrored;
}

static void swap_branches(struct cursor *cursor, uint64_t branch_type) {
    uint64_t count = swap_word(cursor);
    swap_words(cursor, !!(branch_type & PERF_SAMPLE_BRANCH_HW_INDEX));
    for (uint64_t i = 0; i < count && !cursor->overrun; i++) {
        swap_words(cursor, 2);
        uint64_t flags = mirror_branch_flags(cursor_u64(cursor));
        put_back(cursor, &flags, sizeof flags);
    }
    swap_words(cursor, branch_type & BRANCH_SAMPLE_COUNTERS ? count : 0);
}

static void swap_sample(struct cursor *cursor, const struct perf_event_attr *attr) {
    uint64_t has = attr->sample_type;
    swap_words(cursor, !!(has & PERF_SAMPLE_IDENTIFIER) + !!(has & PERF_SAMPLE_IP));
    swap_common_fields(cursor, has);
    swap_words(cursor, !!(has & PERF_SAMPLE_PERIOD));
    if (has & PERF_SAMPLE_READ)
        swap_counters(cursor, attr->read_format);
    if (has & PERF_SAMPLE_CALLCHAIN)
        swap_words(cursor, swap_word(cursor));
    if (has & PERF_SAMPLE_RAW)
        cursor_take(cursor, swap_u32(cursor));
    if (has & PERF_SAMPLE_BRANCH_STACK)
        swap_branches(cursor, attr->branch_sample_type);
    if (has & PERF_SAMPLE_REGS_USER && swap_word(cursor))
        swap_words(cursor, (uint64_t)__builtin_popcountll(attr->sample_regs_user));
    if (has & PERF_SAMPLE_STACK_USER)
        cursor_take(cursor, swap_word(cursor));
    swap_words(cursor, UINT64_MAX);
}

// `word` counts from the start of the body, and is out of range if the records carry no id.
static const struct event *writer_of(const struct event_table *events, struct cursor body,
                                     uint64_t word) {
    cursor_take_array(&body, word, 8);
    const struct event *event = event_by_id(events, cursor_u64(&body));
    return event ? event : events->list.items;
}

// Swaps the trailer, and leaves `body` over the rest.
static void swap_trailer(const struct event_table *events, struct cursor *body) {
    uint64_t id_word = events->trailer_id_word > 0
                           ? body->left / 8 - (uint64_t)events->trailer_id_word
                           : UINT64_MAX;
    const struct perf_event_attr *attr = &writer_of(events, *body, id_word)->attr;
    uint64_t has = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
    size_t size = min_u64(body->left, 8 * (uint64_t)__builtin_popcountll(has));
    body->left -= size;
    struct cursor trailer = {.next = body->next + body->left, .left = size, .swapped = true};
    swap_common_fields(&trailer, has);
    swap_words(&trailer, 1);
}

void swap_records(const struct event_table *events, uint8_t *bytes, size_t size) {
    for (struct cursor records = {.next = bytes, .left = size, .swapped = true}; records.left;) {
        uint32_t type = swap_u32(&records);
        uint16_t misc = swap_u16(&records);
        struct cursor body =
            cursor_over(cursor_take(&records, (uint64_t)swap_u16(&records) - RECORD_HEADER_SIZE));
        body.swapped = true;
        if (type == PERF_RECORD_SAMPLE) {
            swap_sample(&body, &writer_of(events, body, (uint64_t)events->sample_id_word)->attr);
        } else if (type < FIRST_USER_RECORD_TYPE) {
            swap_trailer(events, &body);
            if (type == PERF_RECORD_MMAP2 && misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
                swap_layout(&body, mapping_with_build_id);
            else if (type < ARRAY_SIZE(layouts) && layouts[type])
                swap_layout(&body, layouts[type]);
        }
    }
}
