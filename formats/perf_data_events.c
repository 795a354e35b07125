// Builds the event table of a perf.data, whose names, groups and targets are spread over the file.
#include "formats/event_names.h"
#include "formats/perf_data.h"

#define MAX_NAME_LENGTH 1024

struct error *perf_data_add_id(struct perf_data *file, struct event *event, uint64_t id) {
    if (++file->id_count > MAX_EVENT_IDS)
        return error_create("its events have more than the limit of %d ids", MAX_EVENT_IDS);
    vector_push(&event->ids, id);
    return nullptr;
}

struct error *perf_data_add_event(struct perf_data *file, struct span attr, struct cursor ids) {
    struct event_table *events = &file->trace->events;
    if (ids.overrun || ids.left % 8 || attr.size < PERF_ATTR_SIZE_VER0)
        return error_create("its list of events is damaged or cut off, so no record can be read");
    if (events->list.count == MAX_EVENTS)
        return error_create("it has more than the limit of %d events", MAX_EVENTS);
    struct perf_event_attr decoded;
    event_attr_read(attr, file->trace->swapped, &decoded);
    struct event *event = event_table_add(events, &decoded, "", 0);
    while (ids.left)
        RETURN_IF_ERROR(perf_data_add_id(file, event, cursor_u64(&ids)));
    return nullptr;
}

bool perf_data_prepare_heads(struct perf_data *file) {
    if (file->trace->detail != SAMPLE_HEADS || file->trace->swapped)
        return false;
    // A table that makes no sense is reported once it is complete.
    struct error *error = event_table_index(&file->trace->events);
    bool is_ready = !error;
    error_destroy(error);
    return is_ready;
}

void perf_data_name_event(struct event *event, struct span name) {
    if (!name.size || !name.bytes[0])
        return;
    free(event->name);
    event->name = string_format("%.*s", (int)min_u64(name.size, MAX_NAME_LENGTH), name.bytes);
}

void perf_data_name_events(struct perf_data *file, uint32_t type, uint64_t config,
                           struct span name) {
    vector_for_each (event, &file->trace->events.list)
        if (!*event->name && event->attr.type == type && event->attr.config == config)
            perf_data_name_event(event, name);
}

static bool reads_its_group(const struct event *event) {
    return event->attr.sample_period && event->attr.sample_type & PERF_SAMPLE_READ &&
           event->attr.read_format & PERF_FORMAT_GROUP;
}

// A file that lists no groups still has each member right after its leader.
static void find_leader(struct event_table *events, struct event *event) {
    uint32_t index = event_index(events, event);
    if (!index || event->leader != index || event->attr.sample_period)
        return;
    uint32_t leader = events->list.items[index - 1].leader;
    if (reads_its_group(&events->list.items[leader]))
        event->leader = leader;
}

struct error *perf_data_finish_events(struct perf_data *file) {
    struct event_table *events = &file->trace->events;
    vector_for_each (event, &events->list) {
        if (!*event->name) {
            free(event->name);
            event->name = event_usual_name(&event->attr);
        }
        find_leader(events, event);
        if (!event_is_software(event, PERF_COUNT_SW_DUMMY) &&
            (event->attr.sample_period || reads_its_group(&events->list.items[event->leader])))
            event->flags |= EVENT_PROFILED;
        // Only an event on a task can wait for its exec.
        if (file->all_cpus && !events->list.items[event->leader].attr.enable_on_exec)
            event->flags |= EVENT_CPU_WIDE;
        if (file->in_cgroups && event->flags & EVENT_CPU_WIDE)
            event->flags ^= EVENT_CPU_WIDE | EVENT_CGROUP;
    }
    return event_table_index(events);
}
