// Finds the sections of a perf.data, and has each one read.
#include "formats/perf_data.h"

#include <libgen.h>

#include "formats/byte_order.h"
#include "formats/perf_data_sieve.h"
#include "formats/readers.h"
#include "formats/record.h"
#include "src/file.h"

#define FULL_HEADER_SIZE 104
#define FEATURE_WORDS 4
#define FEATURE_HOSTNAME 3
#define FEATURE_SYMBOLS 128 // simpleperf's, like the next.
#define FEATURE_PROTOBUF_SYMBOLS 132
#define PART_FIELDS_SIZE 16
#define EVENT_TYPE_NAME_SIZE 64
#define MAX_DESCRIPTION_SIZE (256 * MIB)

struct header {
    struct file_part file;
    uint64_t attr_entry_size;
    struct file_part attrs;
    struct file_part records;
    struct file_part event_types;
    uint64_t features[FEATURE_WORDS];
};

bool perf_data_has_magic(const uint8_t *start) {
    uint64_t magic = *(const packed_u64 *)start;
    return magic == PERF_DATA_MAGIC || magic == __builtin_bswap64(PERF_DATA_MAGIC);
}

struct cursor perf_data_load(struct perf_data *file, struct file_part part) {
    if (part.size > MAX_DESCRIPTION_SIZE)
        return (struct cursor){.overrun = true};
    uint8_t *bytes = buffer_room(&file->loaded, part.size + 1);
    if (!read_fully_at(part.fd, bytes, part.size, part.offset))
        return (struct cursor){.overrun = true};
    return (struct cursor){.next = bytes, .left = part.size, .swapped = file->trace->swapped};
}

void perf_data_note_damage(const struct perf_data *file) {
    notes_add(file->trace->damage,
              "%s: its description of the host and the events is damaged or cut off",
              file->trace->path);
}

void perf_data_note_cut(struct perf_data *file, const char *cause) {
    file->is_cut = true;
    notes_add(file->trace->damage, "%s: %s", file->trace->path, cause);
}

void perf_data_set_property(struct perf_data *file, const char *key, const char *value) {
    value = arena_format(&file->trace->storage, "%s", value);
    if (*value)
        vector_push(&file->trace->facts, (struct fact){FACT_PROPERTY, .property = {key, value}});
}

static struct file_part take_part(struct cursor *cursor, int fd) {
    uint64_t offset = cursor_u64(cursor);
    return (struct file_part){fd, offset, cursor_u64(cursor)};
}

// The map is an array of the recorder's longs, and the file does not say how long those are. Every
// recorder stores its host name, so that bit tells.
static void take_features(struct cursor *fields, uint64_t *features) {
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        features[i] = cursor_u64(fields);
    bool big_endian = fields->swapped != HOST_IS_BIG_ENDIAN;
    if (big_endian && !(features[0] >> FEATURE_HOSTNAME & 1))
        for (size_t i = 0; i < FEATURE_WORDS; i++)
            features[i] = features[i] << 32 | features[i] >> 32;
}

static struct error *read_header(struct perf_data *file, struct header *header) {
    struct file_part whole = header->file;
    struct cursor fields = perf_data_load(
        file, (struct file_part){whole.fd, 0, min_u64(whole.size, FULL_HEADER_SIZE)});
    fields.swapped = file->trace->swapped = cursor_u64(&fields) != PERF_DATA_MAGIC;
    uint64_t size = cursor_u64(&fields);
    if (size == PIPE_HEADER_SIZE && !fields.overrun) {
        header->records = (struct file_part){whole.fd, size, whole.size - size};
        return nullptr;
    }
    header->attr_entry_size = cursor_u64(&fields);
    header->attrs = take_part(&fields, whole.fd);
    header->records = take_part(&fields, whole.fd);
    header->event_types = take_part(&fields, whole.fd);
    if (size >= FULL_HEADER_SIZE)
        take_features(&fields, header->features);
    if (fields.overrun || size < FULL_HEADER_SIZE - sizeof header->features ||
        header->attr_entry_size < PERF_ATTR_SIZE_VER0 + PART_FIELDS_SIZE ||
        header->attrs.size % header->attr_entry_size || header->records.offset < size ||
        header->records.offset > whole.size)
        return error_create("its header is damaged or cut off");
    return nullptr;
}

static struct error *read_attrs(struct perf_data *file, const struct header *header) {
    CLEANUP(buffer_deinit) struct buffer attr = {};
    struct file_part place = {header->file.fd, header->attrs.offset, header->attr_entry_size};
    for (uint64_t done = 0; done < header->attrs.size; done += place.size) {
        struct cursor entry = perf_data_load(file, place);
        struct span stored = cursor_take(&entry, place.size - PART_FIELDS_SIZE);
        attr.size = 0;
        buffer_append(&attr, stored.bytes, stored.size);
        struct cursor ids = perf_data_load(file, take_part(&entry, place.fd));
        ids.overrun |= entry.overrun;
        RETURN_IF_ERROR(perf_data_add_event(file, buffer_span(&attr), ids));
        place.offset += place.size;
    }
    return nullptr;
}

// A killed recorder leaves the size at 0. Either way the features, which come last, are missing.
static void fit_records_to_file(struct perf_data *file, struct header *header) {
    uint64_t present = header->file.size - header->records.offset;
    if (header->records.size > present)
        perf_data_note_cut(file, "the file was cut short");
    else if (!header->records.size)
        perf_data_note_cut(file, "the trace has no end: the recorder was killed or still runs");
    else
        return;
    header->records.size = present;
    memset(header->features, 0, sizeof header->features);
}

static struct error *read_section(struct perf_data *file, uint64_t feature, struct file_part part) {
    bool has_symbols = feature == FEATURE_SYMBOLS || feature == FEATURE_PROTOBUF_SYMBOLS;
    if (!part.size || !(has_symbols || perf_data_wants_feature(feature)))
        return nullptr;
    struct cursor section = perf_data_load(file, part);
    if (has_symbols)
        RETURN_IF_ERROR(
            simpleperf_read_symbols(file, &section, feature == FEATURE_PROTOBUF_SYMBOLS));
    else
        perf_data_read_feature(file, feature, &section);
    if (section.overrun)
        perf_data_note_damage(file);
    return nullptr;
}

static struct error *read_features(struct perf_data *file, const struct header *header) {
    struct file_part place = {header->file.fd, header->records.offset + header->records.size,
                              PART_FIELDS_SIZE};
    for (uint64_t feature = 0; feature < 64 * (uint64_t)FEATURE_WORDS; feature++) {
        if (!(header->features[feature / 64] >> feature % 64 & 1))
            continue;
        struct cursor cursor = perf_data_load(file, place);
        place.offset += PART_FIELDS_SIZE;
        struct file_part section = take_part(&cursor, place.fd);
        if (cursor.overrun || section.offset > header->file.size ||
            section.size > header->file.size - section.offset)
            perf_data_note_damage(file);
        else
            RETURN_IF_ERROR(read_section(file, feature, section));
    }
    return nullptr;
}

// Only early releases name tracepoints here.
static void read_event_types(struct perf_data *file, const struct header *header) {
    struct cursor entries = perf_data_load(file, header->event_types);
    for (size_t i = 0; entries.left && i < MAX_EVENTS; i++) {
        uint64_t config = cursor_u64(&entries);
        perf_data_name_events(file, PERF_TYPE_TRACEPOINT, config,
                              cursor_take(&entries, EVENT_TYPE_NAME_SIZE));
    }
}

static struct error *index_records(struct perf_data *file, struct file_part records,
                                   const char *folder) {
    RETURN_IF_ERROR(perf_data_index(file, records, false));
    AUTO_FREE char *path = string_copy(file->trace->path);
    if (folder || file->is_directory)
        RETURN_IF_ERROR(perf_data_index_folder(file, folder ? folder : dirname(path)));
    return perf_data_unpack(file);
}

// The latest time in the last chunk of the settled records, or 0.
static uint64_t settled_time(const struct perf_data *file) {
    const struct trace *trace = file->trace;
    uint64_t end = file->settled.offset + file->settled.size;
    size_t count = 0;
    while (count < trace->chunks.count && trace->chunks.items[count].fd == file->settled.fd &&
           trace->chunks.items[count].offset < end)
        count++;
    if (!count)
        return 0;
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {};
    struct cursor records = cursor_over(trace_read_records(trace, count - 1, &reader));
    records.left = min_u64(records.left, end - trace->chunks.items[count - 1].offset);
    uint64_t latest = 0;
    for (struct record record; record_next(&records, &record);)
        latest = max_u64(latest, record_time(&trace->events, &record));
    return latest;
}

static struct error *read_sections(struct perf_data *file, struct file_part whole,
                                   const char *folder) {
    struct trace *trace = file->trace;
    trace->format = "perf.data";
    struct header header = {.file = whole};
    RETURN_IF_ERROR(read_header(file, &header));
    if (header.attr_entry_size) {
        RETURN_IF_ERROR(read_attrs(file, &header));
        fit_records_to_file(file, &header);
        RETURN_IF_ERROR(read_features(file, &header));
        read_event_types(file, &header);
    }
    RETURN_IF_ERROR(index_records(file, header.records, folder));
    RETURN_IF_ERROR(perf_data_read_attr_records(file));
    perf_data_read_tool_records(file);
    RETURN_IF_ERROR(simpleperf_read_records(file));
    RETURN_IF_ERROR(perf_data_finish_events(file));
    if (trace->swapped)
        swap_records(&trace->events, trace->sideband.bytes, trace->sideband.size);
    if (file->is_cut)
        trace->complete_until = settled_time(file);
    return nullptr;
}

static void perf_data_deinit(struct perf_data *file) {
    vector_deinit(&file->tool_records);
    vector_deinit(&file->compressed);
    buffer_deinit(&file->loaded);
}

struct error *perf_data_read(struct trace *trace, int fd, const char *folder,
                             const struct workers *workers) {
    CLEANUP(perf_data_deinit) struct perf_data file = {.trace = trace, .workers = workers};
    return read_sections(&file, (struct file_part){fd, 0, trace->file_size}, folder);
}

struct error *perf_data_read_pipe(struct trace *trace, struct pipe_input input,
                                  const struct workers *workers) {
    CLEANUP(perf_data_deinit) struct perf_data file = {.trace = trace, .workers = workers};
    running_kallsyms_read_ahead(trace->running_kallsyms);
    CLEANUP(sieve_deinit) struct sieve sieve;
    RETURN_IF_ERROR(sieve_init(&sieve, &file, AT_FILE_HEADER));
    RETURN_IF_ERROR(read_pipe(input, sieve_take, &sieve, &trace->file_size));
    RETURN_IF_ERROR(sieve_finish(&sieve));
    return read_sections(&file, (struct file_part){sieve.spool.fd, 0, sieve.spool.size}, nullptr);
}
