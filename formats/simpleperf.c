// What Android's simpleperf adds to perf.data.
#include "formats/perf_data.h"
#include "formats/record.h"

// Lines of "name,type,config", in the order of the attrs.
static void name_events(struct perf_data *file, const char *lines) {
    vector_for_each (event, &file->trace->events.list) {
        perf_data_name_event(event, (struct span){(const uint8_t *)lines, strcspn(lines, ",\n")});
        lines += strcspn(lines, "\n");
        lines += *lines == '\n';
    }
}

void simpleperf_read_meta_info(struct perf_data *file, struct cursor *section) {
    while (section->left) {
        const char *key = cursor_string(section);
        const char *value = cursor_string(section);
        if (strcmp(key, "event_type_info") == 0) {
            name_events(file, value);
        } else if (strcmp(key, "system_wide_collection") == 0) {
            file->all_cpus = strcmp(value, "true") == 0;
        } else if (strcmp(key, "simpleperf_version") == 0) {
            AUTO_FREE char *recorder = string_format("simpleperf %s", value);
            perf_data_set_property(file, "recorder", recorder);
        }
    }
}

// Ids of events that were opened after the header was written, as on a CPU that came online.
static struct error *read_event_ids(struct perf_data *file, struct cursor *record) {
    const struct event_table *events = &file->trace->events;
    for (uint64_t count = cursor_u64(record); count && !record->overrun; count--) {
        uint64_t index = cursor_u64(record);
        uint64_t id = cursor_u64(record);
        record->overrun |= index >= events->list.count;
        if (!record->overrun)
            RETURN_IF_ERROR(perf_data_add_id(file, &events->list.items[index], id));
    }
    return nullptr;
}

// The text stays in the file, as a blob with a part in each record.
static void add_kallsyms(struct perf_data *file, const struct tool_record *parts, size_t count,
                         uint64_t skip, uint64_t size) {
    struct trace *trace = file->trace;
    uint32_t blob = (uint32_t)trace->blob_parts.count + 1;
    for (size_t i = 0; i < count; i++, skip = RECORD_HEADER_SIZE) {
        struct file_part part = parts[i].bytes;
        uint64_t taken = min_u64(size, part.size - min_u64(skip, part.size));
        vector_push(&trace->blob_parts, (struct trace_chunk){part.fd, part.offset + skip,
                                                             (uint32_t)taken, .ring = blob});
        size -= taken;
    }
    vector_push(&trace->facts, (struct fact){FACT_FILE, .file = {FILE_KALLSYMS, blob, .path = "",
                                                                 .build_id = ""}});
}

// A record of 64 KiB or more is cut into parts, each under a header of its own. `skip` is the size
// of that header, or 0 for a record that is whole.
static struct error *read_record(struct perf_data *file, const struct tool_record *parts,
                                 size_t count, size_t skip) {
    CLEANUP(buffer_deinit) struct buffer joined = {};
    for (size_t i = 0; i < count; i++) {
        struct cursor part = perf_data_load(file, parts[i].bytes);
        cursor_take(&part, skip);
        buffer_append(&joined, part.next, part.left);
    }
    struct cursor record = cursor_over(buffer_span(&joined));
    record.swapped = file->trace->swapped;
    uint32_t type = cursor_u32(&record);
    cursor_u32(&record);
    if (type == SIMPLEPERF_EVENT_IDS) {
        RETURN_IF_ERROR(read_event_ids(file, &record));
    } else if (type == SIMPLEPERF_KALLSYMS) {
        add_kallsyms(file, parts, count, skip + RECORD_HEADER_SIZE + 4, cursor_u32(&record));
    } else if (type == SIMPLEPERF_TRACING_DATA) {
        cursor_u32(&record); // Its size.
        perf_data_read_tracing(file, &record);
    }
    if (record.overrun)
        perf_data_note_damage(file);
    return nullptr;
}

struct error *simpleperf_read_records(struct perf_data *file) {
    size_t parts = 0;
    vector_for_each (record, &file->tool_records) {
        if (record->type == SIMPLEPERF_END_OF_PARTS && parts)
            RETURN_IF_ERROR(read_record(file, record - parts, parts, RECORD_HEADER_SIZE));
        else if (record->type == SIMPLEPERF_EVENT_IDS || record->type == SIMPLEPERF_KALLSYMS ||
                 record->type == SIMPLEPERF_TRACING_DATA)
            RETURN_IF_ERROR(read_record(file, record, 1, 0));
        parts = record->type == SIMPLEPERF_PART ? parts + 1 : 0;
    }
    return nullptr;
}
