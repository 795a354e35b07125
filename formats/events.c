#include "formats/events.h"

#include "formats/cursor.h"
#include "formats/little_endian.h"

void event_table_deinit(struct event_table *events) {
    vector_for_each (event, &events->list) {
        free(event->name);
        vector_deinit(&event->ids);
    }
    vector_deinit(&events->list);
    map_deinit(&events->index_by_id);
}

struct event *event_table_add(struct event_table *events, const struct perf_event_attr *attr,
                              const char *name, uint32_t flags) {
    vector_push(&events->list, (struct event){.attr = *attr,
                                              .name = string_copy(name),
                                              .flags = flags,
                                              .leader = (uint32_t)events->list.count});
    return vector_last(&events->list);
}

static int sample_id_word(uint64_t fields) {
    if (fields & PERF_SAMPLE_IDENTIFIER)
        return 0;
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    return fields & PERF_SAMPLE_ID ? __builtin_popcountll(fields & before) : -1;
}

static int trailer_id_word(uint64_t fields) {
    if (fields & PERF_SAMPLE_IDENTIFIER)
        return 1;
    uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    return fields & PERF_SAMPLE_ID ? 1 + __builtin_popcountll(fields & after) : -1;
}

static uint32_t sample_head_size(uint64_t fields) {
    uint64_t head = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                    PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                    PERF_SAMPLE_PERIOD;
    return 8 * (uint32_t)__builtin_popcountll(fields & head);
}

static uint32_t trailer_size(const struct perf_event_attr *attr) {
    uint64_t trailer = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    return attr->sample_id_all ? 8 * (uint32_t)__builtin_popcountll(attr->sample_type & trailer)
                               : 0;
}

// The kernel turns a clock's frequency into a fixed period. Any other frequency says nothing.
static uint64_t default_period(const struct event *event) {
    if (!event->attr.freq || !event->attr.sample_freq)
        return max_u64(1, event->attr.sample_period);
    return event_is_clock(event) ? NS_PER_SECOND / event->attr.sample_freq : 1;
}

struct error *event_table_index(struct event_table *events) {
    if (!events->list.count)
        return error_create("it describes no events");
    if (events->list.count > MAX_EVENTS)
        return error_create("it has %zu events, and the limit is %d", events->list.count,
                            MAX_EVENTS);
    const struct perf_event_attr *first = &events->list.items[0].attr;
    bool several = events->list.count > 1;
    events->sample_id_word = several ? sample_id_word(first->sample_type) : -1;
    events->trailer_id_word =
        several && first->sample_id_all ? trailer_id_word(first->sample_type) : -1;
    vector_for_each (event, &events->list) {
        if (event->leader >= events->list.count)
            return error_create("the event %s belongs to a group that is not there", event->name);
        if (several && sample_id_word(event->attr.sample_type) != events->sample_id_word)
            return error_create("the records of its events cannot be told apart");
        event->head_size = sample_head_size(event->attr.sample_type);
        event->trailer_size = trailer_size(&event->attr);
        event->default_period = default_period(event);
        vector_for_each (id, &event->ids)
            map_set(&events->index_by_id, *id, event_index(events, event) + 1);
    }
    return nullptr;
}

static void reverse_bytes(uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size / 2; i++) {
        uint8_t other = bytes[size - 1 - i];
        bytes[size - 1 - i] = bytes[i];
        bytes[i] = other;
    }
}

static uint8_t reversed_bits(uint8_t byte) {
    uint8_t reversed = 0;
    for (int bit = 0; bit < 8; bit++)
        reversed = (uint8_t)(reversed << 1 | (byte >> bit & 1));
    return reversed;
}

void event_attr_read(struct span stored, bool swapped, struct perf_event_attr *attr) {
    // The width of each field, as far as we use them. Bit fields fill their word from the other
    // end, so the flags' bytes keep their order and each has its bits reversed.
    enum {
        FLAGS = 0
    };
    static const uint8_t widths[] = {4, 4, 8, 8, 8, 8, FLAGS, 4, 4, 8, 8, 8, 8, 4, 4, 8, 4, 2};
    *attr = (struct perf_event_attr){};
    if (stored.size)
        memcpy(attr, stored.bytes, min_u64(stored.size, sizeof *attr));
    if (!swapped)
        return;
    uint8_t *field = (uint8_t *)attr;
    for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
        for (size_t byte = 0; widths[i] == FLAGS && byte < 8; byte++, field++)
            *field = reversed_bits(*field);
        reverse_bytes(field, widths[i]);
        field += widths[i];
    }
    if (attr->precise_ip == 1 || attr->precise_ip == 2) // Its two bits were reversed as well.
        attr->precise_ip = attr->precise_ip == 1 ? 2 : 1;
}

void event_table_encode(const struct event_table *events, struct buffer *out) {
    append_le32(out, HOST_IS_BIG_ENDIAN);
    append_le32(out, (uint32_t)events->list.count);
    vector_for_each (event, &events->list) {
        append_le32(out, event->flags);
        append_le32(out, event->leader);
        append_le32(out, sizeof event->attr);
        append_le32(out, (uint32_t)event->ids.count);
        buffer_append(out, &event->attr, sizeof event->attr);
        vector_for_each (id, &event->ids)
            append_le64(out, *id);
        buffer_append(out, event->name, strlen(event->name) + 1);
    }
}

struct error *event_table_decode(struct span payload, struct event_table *events, bool *swapped) {
    struct cursor cursor = cursor_over_little_endian(payload);
    *swapped = (cursor_u32(&cursor) != 0) != HOST_IS_BIG_ENDIAN;
    uint32_t count = cursor_u32(&cursor);
    uint64_t all_ids = 0;
    for (uint32_t i = 0; i < count && i <= MAX_EVENTS; i++) {
        uint32_t flags = cursor_u32(&cursor);
        uint32_t leader = cursor_u32(&cursor);
        uint32_t attr_size = cursor_u32(&cursor);
        uint32_t id_count = cursor_u32(&cursor);
        struct perf_event_attr attr;
        event_attr_read(cursor_take(&cursor, attr_size), *swapped, &attr);
        struct cursor ids = cursor_over_little_endian(cursor_take_array(&cursor, id_count, 8));
        const char *name = cursor_string(&cursor);
        if (cursor.overrun)
            return error_create("its list of events is cut short");
        if ((all_ids += id_count) > MAX_EVENT_IDS)
            return error_create("its events have more than the limit of %d ids", MAX_EVENT_IDS);
        struct event *event = event_table_add(events, &attr, name, flags);
        event->leader = leader;
        while (ids.left)
            vector_push(&event->ids, cursor_u64(&ids));
    }
    return event_table_index(events);
}

// "cycles" is in "cycles:u" and "cpu_core/cycles/", and is not in "ref-cycles".
static bool has_name(const struct event *event, const char *name) {
    const char *slash = strchr(event->name, '/');
    const char *start = slash && !strchr("/:", slash[1]) ? slash + 1 : event->name;
    size_t length = strlen(name);
    return (strncmp(event->name, name, length) == 0 && strchr("/:", event->name[length])) ||
           (strncmp(start, name, length) == 0 && strchr("/:,", start[length]));
}

// On a hybrid CPU the upper half of the config names the PMU.
static bool is_hardware(const struct event *event, uint32_t config) {
    return event->attr.type == PERF_TYPE_HARDWARE && (uint32_t)event->attr.config == config;
}

bool event_counts_cycles(const struct event *event) {
    return is_hardware(event, PERF_COUNT_HW_CPU_CYCLES) || has_name(event, "cycles") ||
           has_name(event, "cpu-cycles") || has_name(event, "cpu_cycles");
}

bool event_counts_instructions(const struct event *event) {
    return is_hardware(event, PERF_COUNT_HW_INSTRUCTIONS) || has_name(event, "instructions") ||
           has_name(event, "inst_retired");
}
