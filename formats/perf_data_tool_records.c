// The records that perf itself puts among the kernel's. In pipe mode they replace all sections.
#include <inttypes.h>

#include "formats/perf_data.h"
#include "formats/record.h"
#include "src/parse.h"

// Leaves the header behind, and returns the size that it gives.
static uint16_t skip_header(struct cursor *record) {
    cursor_take(record, RECORD_HEADER_SIZE - 2);
    return cursor_u16(record);
}

struct error *perf_data_read_attr_record(struct perf_data *file, struct cursor record) {
    skip_header(&record);
    struct cursor ahead = record;
    cursor_u32(&ahead); // The attr's type, and then its size.
    uint32_t size = cursor_u32(&ahead);
    struct span attr = cursor_take(&record, size ? size : PERF_ATTR_SIZE_VER0);
    return perf_data_add_event(file, attr, record);
}

struct error *perf_data_read_attr_records(struct perf_data *file) {
    vector_for_each (record, &file->tool_records)
        if (record->type == TOOL_ATTR)
            RETURN_IF_ERROR(perf_data_read_attr_record(file, perf_data_load(file, record->bytes)));
    return event_table_index(&file->trace->events);
}

static struct event *event_with_id(const struct perf_data *file, uint64_t id) {
    const struct event_table *events = &file->trace->events;
    uint64_t found = map_get(&events->index_by_id, id);
    return found ? &events->list.items[found - 1] : nullptr;
}

static void read_event_type(struct perf_data *file, struct cursor *record) {
    skip_header(record);
    uint64_t config = cursor_u64(record);
    perf_data_name_events(file, PERF_TYPE_TRACEPOINT, config, cursor_take(record, record->left));
}

static void read_tracing_data(struct perf_data *file, struct cursor *record) {
    uint64_t size = skip_header(record);
    cursor_take(record, size <= TRACING_RECORD_SIZE ? size - RECORD_HEADER_SIZE : 4);
    perf_data_read_tracing(file, record);
}

// Where each id was opened.
static void read_id_index(struct perf_data *file, struct cursor *record) {
    skip_header(record);
    for (uint64_t count = cursor_u64(record); count && !record->overrun; count--) {
        struct event *event = event_with_id(file, cursor_u64(record));
        cursor_take(record, 16); // Its ring and its CPU.
        if ((uint32_t)cursor_u64(record) == NO_ID && event)
            event->flags |= EVENT_CPU_WIDE;
    }
}

static void read_thread_map(struct perf_data *file, struct cursor *record) {
    skip_header(record);
    if (cursor_u64(record))
        file->all_cpus = (uint32_t)cursor_u64(record) == NO_ID;
}

// A list such as 0-3,8 in the making.
struct cpu_list {
    struct buffer text;
    size_t first_end; // Where the first number of the last range ends.
    uint32_t last;
};

static void cpu_list_add(struct cpu_list *list, uint32_t cpu) {
    if (cpu >= UINT16_MAX) // "Any CPU".
        return;
    if (list->text.size && cpu == list->last + 1) {
        list->text.size = list->first_end;
        buffer_format(&list->text, "-%" PRIu32, cpu);
    } else {
        buffer_format(&list->text, "%s%" PRIu32, list->text.size ? "," : "", cpu);
        list->first_end = list->text.size;
    }
    list->last = cpu;
}

static void take_cpu_mask(struct cursor *record, struct cpu_list *list) {
    uint32_t words = cursor_u16(record);
    uint32_t bits = cursor_u16(record) == 8 ? 64 : 32;
    cursor_take(record, bits == 64 ? 4 : 0);
    for (uint32_t i = 0; i < words && !record->overrun; i++)
        for (uint64_t word = bits == 64 ? cursor_u64(record) : cursor_u32(record); word;
             word &= word - 1)
            cpu_list_add(list, i * bits + (uint32_t)__builtin_ctzll(word));
}

static void read_cpu_map(struct perf_data *file, struct cursor *record) {
    enum {
        LIST,
        MASK,
        RANGE
    };
    struct cpu_list list = {};
    skip_header(record);
    uint16_t form = cursor_u16(record);
    if (form == LIST) {
        for (uint32_t count = cursor_u16(record); count && !record->overrun; count--)
            cpu_list_add(&list, cursor_u16(record));
    } else if (form == MASK) {
        take_cpu_mask(record, &list);
    } else if (form == RANGE) {
        cursor_u16(record); // Whether "any CPU" is among them.
        unsigned first = cursor_u16(record), last = cursor_u16(record);
        if (first <= last && last < UINT16_MAX)
            buffer_format(&list.text, first == last ? "%u" : "%u-%u", first, last);
    }
    if (!record->overrun)
        perf_data_set_property(file, "cpus", buffer_string(&list.text));
    buffer_deinit(&list.text);
}

static void read_event_update(struct perf_data *file, struct cursor *record) {
    enum {
        NAME = 2
    };
    skip_header(record);
    uint64_t what = cursor_u64(record);
    struct event *event = event_with_id(file, cursor_u64(record));
    if (event && what == NAME)
        perf_data_name_event(event, cursor_take(record, record->left));
}

static void read_feature(struct perf_data *file, struct cursor *record) {
    skip_header(record);
    uint64_t feature = cursor_u64(record);
    if (record->left)
        perf_data_read_feature(file, feature, record);
}

static const struct {
    uint32_t type;
    void (*read)(struct perf_data *file, struct cursor *record);
} readers[] = {
    {TOOL_EVENT_TYPE, read_event_type},       {TOOL_TRACING_DATA, read_tracing_data},
    {TOOL_BUILD_ID, perf_data_read_build_id}, {TOOL_ID_INDEX, read_id_index},
    {TOOL_THREAD_MAP, read_thread_map},       {TOOL_CPU_MAP, read_cpu_map},
    {TOOL_EVENT_UPDATE, read_event_update},   {TOOL_FEATURE, read_feature},
};

void perf_data_read_tool_records(struct perf_data *file) {
    vector_for_each (record, &file->tool_records) {
        if (record->type == TOOL_HARDWARE_TRACE)
            notes_add(file->trace->notes,
                      "%s: its hardware trace is skipped; `perf inject --itrace` turns one into "
                      "samples",
                      file->trace->path);
        for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
            if (readers[i].type != record->type)
                continue;
            struct cursor fields = perf_data_load(file, record->bytes);
            readers[i].read(file, &fields);
            if (fields.overrun)
                perf_data_note_damage(file);
        }
    }
}
