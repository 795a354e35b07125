// What the parts of the perf.data reader share. A perf.data describes its events and its host
// either in sections around the records or, in pipe mode, in records of its own ("tool records").
#pragma once

#include "formats/record.h"
#include "formats/trace.h"

#define PERF_DATA_MAGIC UINT64_C(0x32454c4946524550) // "PERFILE2" on a little-endian host.
#define PIPE_HEADER_SIZE 16
#define MAX_RECORD_SIZE (64 * KIB)

enum tool_record_type {
    TOOL_ATTR = 64,
    TOOL_EVENT_TYPE = 65,
    TOOL_TRACING_DATA = 66,
    TOOL_BUILD_ID = 67,
    TOOL_FINISHED_ROUND = 68,
    TOOL_ID_INDEX = 69,
    TOOL_HARDWARE_TRACE = 71,
    TOOL_THREAD_MAP = 73,
    TOOL_CPU_MAP = 74,
    TOOL_EVENT_UPDATE = 78,
    TOOL_FEATURE = 80,
    TOOL_COMPRESSED = 81,
    TOOL_COMPRESSED2 = 83,
    // From here on types are simpleperf's, whose misc field is the upper half of the size.
    SIMPLEPERF_FIRST_TYPE = 32768,
    SIMPLEPERF_KALLSYMS = 32769,
    SIMPLEPERF_PART = 32772,
    SIMPLEPERF_END_OF_PARTS = 32773,
    SIMPLEPERF_EVENT_IDS = 32774,
    SIMPLEPERF_TRACING_DATA = 32777,
};

#define TYPES_PER_RANGE 256 // Far more than the kernel and perf, or simpleperf, have defined.
// perf puts tracing data after a record of at most this size; early simpleperf, inside a larger
// one.
#define TRACING_RECORD_SIZE 16

struct record_extent {
    uint32_t type;
    uint64_t size; // With any payload after the record. 0 if the bytes are no header.
};

// Looks at up to 16 bytes.
static inline struct record_extent measure_record(struct span bytes, bool swapped) {
    struct cursor cursor = {.next = bytes.bytes, .left = bytes.size, .swapped = swapped};
    uint32_t type = cursor_u32(&cursor);
    uint64_t misc = cursor_u16(&cursor);
    uint64_t size = cursor_u16(&cursor);
    if (type > SIMPLEPERF_FIRST_TYPE && type < SIMPLEPERF_FIRST_TYPE + TYPES_PER_RANGE)
        size |= misc << 16;
    else if (!type || type >= TYPES_PER_RANGE)
        size = 0;
    if (size < RECORD_HEADER_SIZE)
        return (struct record_extent){type, 0};
    if (type == TOOL_TRACING_DATA && size <= TRACING_RECORD_SIZE)
        size += cursor_u32(&cursor);
    else if (type == TOOL_HARDWARE_TRACE)
        size += min_u64(cursor_u64(&cursor), INT64_MAX);
    return (struct record_extent){type, size};
}

// A part of a file.
struct file_part {
    int fd;
    uint64_t offset;
    uint64_t size;
};

struct tool_record {
    uint32_t type;
    struct file_part bytes; // From its header to the end of any payload after it.
};

typedef VECTOR(struct tool_record) tool_record_vector;

struct perf_data {
    struct trace *trace;
    const struct workers *workers;
    tool_record_vector tool_records; // In the order of the file.
    tool_record_vector compressed;   // The same. Those of one file form one zstd stream.
    uint64_t held_size;              // What both lists will take in memory.
    struct file_part settled; // The records that no record missing from a cut file can precede.
    struct buffer loaded;     // What perf_data_load last read.
    uint64_t id_count;        // Over all events.
    bool is_cut;              // Its last records are missing.
    bool is_sieved;           // What is still to be indexed has been through a sieve.
    bool is_directory;        // More records are in files beside this one.
    bool all_cpus;            // It was recorded on CPUs, not on tasks,
    bool in_cgroups;          // and there only for some cgroups.
};

// A cursor in the file's byte order, valid until the next call. It is overrun from the start if
// the part cannot be read or is above the limit.
struct cursor perf_data_load(struct perf_data *file, struct file_part part);
// For a section or a tool record that cannot be read.
void perf_data_note_damage(const struct perf_data *file);
void perf_data_note_cut(struct perf_data *file, const char *cause);
void perf_data_set_property(struct perf_data *file, const char *key, const char *value);

// Adds a run of records to the trace's chunks and sideband, and to the file's tool records.
// `unpacked` says that they came out of compressed records.
[[nodiscard]] struct error *perf_data_index(struct perf_data *file, struct file_part records,
                                            bool unpacked);

// Unpacks the compressed records, and indexes what they held.
[[nodiscard]] struct error *perf_data_unpack(struct perf_data *file);
// Indexes the files that `perf record --threads` wrote beside the one with the header.
[[nodiscard]] struct error *perf_data_index_folder(struct perf_data *file, const char *folder);

// These read one description each, and leave the cursor overrun if it is damaged.
void perf_data_read_feature(struct perf_data *file, uint64_t feature, struct cursor *section);
void perf_data_read_build_id(struct perf_data *file, struct cursor *entries);
void perf_data_read_tracing(struct perf_data *file, struct cursor *data);
void simpleperf_read_meta_info(struct perf_data *file, struct cursor *section);
// Whether perf_data_read_feature has any use for it.
bool perf_data_wants_feature(uint64_t feature);

[[nodiscard]] struct error *perf_data_add_event(struct perf_data *file, struct span attr,
                                                struct cursor ids);
[[nodiscard]] struct error *perf_data_add_id(struct perf_data *file, struct event *event,
                                             uint64_t id);
void perf_data_name_event(struct event *event, struct span name);
// Names the events of this type and config that have no name yet.
void perf_data_name_events(struct perf_data *file, uint32_t type, uint64_t config,
                           struct span name);
[[nodiscard]] struct error *perf_data_read_attr_record(struct perf_data *file,
                                                       struct cursor record);
// Whether samples may be cut to their heads. If so, it prepares the events that are known by now.
bool perf_data_prepare_heads(struct perf_data *file);
// Takes the events from the attr records, and then reads the other tool records.
[[nodiscard]] struct error *perf_data_read_attr_records(struct perf_data *file);
void perf_data_read_tool_records(struct perf_data *file);
[[nodiscard]] struct error *simpleperf_read_records(struct perf_data *file);
[[nodiscard]] struct error *simpleperf_read_symbols(struct perf_data *file, struct cursor *section,
                                                    bool is_protobuf);
// Works out what the file leaves unsaid about its events.
[[nodiscard]] struct error *perf_data_finish_events(struct perf_data *file);
