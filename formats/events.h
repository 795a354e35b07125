// The events of a trace. Their attrs decide the layout of its records, and their ids tell which
// event wrote a record.
#pragma once

#include "formats/kernel_abi.h"
#include "src/buffer.h"
#include "src/error.h"
#include "src/map.h"

#define MAX_EVENTS 4096
// Far above what hosts have: an event has an id for each CPU and thread that it was opened on.
#define MAX_EVENT_IDS (1 << 22)

enum event_flag {
    EVENT_PROFILED = 1 << 0,   // The user asked to sample it. Others serve the recorder's accounts.
    EVENT_CPU_WIDE = 1 << 1,   // Opened on CPUs, whatever runs there.
    EVENT_CGROUP = 1 << 2,     // Opened on CPUs, for the tasks of chosen cgroups.
    EVENT_OTHER_CPUS = 1 << 3, // With EVENT_CPU_WIDE: on the CPUs that are not recorded.
};

struct event {
    struct perf_event_attr attr; // In host byte order, cut or zero-extended to this build's size.
    char *name;
    uint32_t flags;
    uint32_t leader; // The index of its group's leader; its own if it leads or stands alone.
    u64_vector ids;  // One for each descriptor that was opened.
    // Set by event_table_index:
    uint32_t head_size;      // Of the fixed-size fields that begin each sample.
    uint32_t trailer_size;   // Of those that end each of its other records.
    uint64_t default_period; // The weight of a sample that does not give its own.
};

struct event_table {
    VECTOR(struct event) list;
    // Set by event_table_index:
    struct map index_by_id; // The index, plus one.
    int sample_id_word;     // Where a sample has its id, in words from the start; -1 if nowhere.
    int trailer_id_word;    // The same for other records, counted from the end, where 1 is last.
};

void event_table_deinit(struct event_table *events);
// Adds an event that stands alone and has no ids. The result is valid until the next is added.
struct event *event_table_add(struct event_table *events, const struct perf_event_attr *attr,
                              const char *name, uint32_t flags);
// Prepares for decoding records. Call it again after a change.
[[nodiscard]] struct error *event_table_index(struct event_table *events);

// NULL for an unknown id. Id 0, which made-up records carry, is the first event.
static inline const struct event *event_by_id(const struct event_table *events, uint64_t id) {
    uint64_t found = id ? map_get(&events->index_by_id, id) : 1;
    return found ? &events->list.items[found - 1] : nullptr;
}

static inline const struct event *event_by_id_or_first(const struct event_table *events,
                                                       uint64_t id) {
    return &events->list.items[max_u64(1, map_get(&events->index_by_id, id)) - 1];
}

static inline uint32_t event_index(const struct event_table *events, const struct event *event) {
    return (uint32_t)(event - events->list.items);
}

static inline bool event_is_software(const struct event *event, uint64_t config) {
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

// Its periods are nanoseconds.
static inline bool event_is_clock(const struct event *event) {
    return event_is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
           event_is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_counts_cycles(const struct event *event);
bool event_counts_instructions(const struct event *event);

// The kernel stops a call chain at this many addresses. No trace tells if the default was changed.
static inline uint16_t event_depth_limit(const struct event *event) {
    return event->attr.sample_max_stack ? event->attr.sample_max_stack : PERF_MAX_STACK_DEPTH;
}

// Reads an attr as a file stores it, of any size.
void event_attr_read(struct span stored, bool swapped, struct perf_event_attr *attr);

// The payload of a .cgz events chunk.
void event_table_encode(const struct event_table *events, struct buffer *out);
[[nodiscard]] struct error *event_table_decode(struct span payload, struct event_table *events,
                                               bool *swapped);
