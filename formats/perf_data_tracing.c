// Tracing data: the recorder's copy of the tracefs files that describe its tracepoints.
#include "formats/perf_data.h"

static const char magic[] = {0x17, 0x08, 'D', 't', 'r', 'a', 'c', 'i', 'n', 'g'};

// A format begins "name: NAME\nID: NUMBER\n".
static void add_tracepoint(struct perf_data *file, const char *system, struct span text) {
    if (!text.size)
        return;
    const char *format =
        arena_copy_string(&file->trace->storage, (const char *)text.bytes, text.size);
    const char *id_line = strstr(format, "\nID: ");
    if (strncmp(format, "name: ", 6) != 0 || !id_line)
        return;
    uint64_t id = strtoull(id_line + 5, nullptr, 10);
    vector_push(&file->trace->facts,
                (struct fact){FACT_TRACEPOINT, .tracepoint = {id, system, format}});
    AUTO_FREE char *name =
        string_format("%.255s:%.*s", system, (int)(id_line - format - 6), format + 6);
    perf_data_name_events(file, PERF_TYPE_TRACEPOINT, id,
                          (struct span){(const uint8_t *)name, strlen(name)});
}

static void read_system(struct perf_data *file, const char *name, struct cursor *data) {
    const char *system = arena_format(&file->trace->storage, "%s", name);
    for (uint32_t count = cursor_u32(data); count && !data->overrun; count--)
        add_tracepoint(file, system, cursor_take(data, cursor_u64(data)));
}

void perf_data_read_tracing(struct perf_data *file, struct cursor *data) {
    struct span start = cursor_take(data, sizeof magic);
    if (!start.size || memcmp(start.bytes, magic, sizeof magic) != 0) {
        data->overrun = true;
        return;
    }
    cursor_string(data); // The version.
    data->swapped = (cursor_u8(data) != 0) != HOST_IS_BIG_ENDIAN;
    cursor_take(data, 5);         // The sizes of a long and of a page.
    for (int i = 0; i < 2; i++) { // The layouts of ftrace's own pages and entries.
        cursor_string(data);
        cursor_take(data, cursor_u64(data));
    }
    read_system(file, "ftrace", data);
    for (uint32_t count = cursor_u32(data); count && !data->overrun; count--)
        read_system(file, cursor_string(data), data);
}
