#include "analyzer/states/tracepoints.h"

#include <event-parse.h>

#include "src/parse.h"

#define LONGEST_FORMAT (16 * KIB)

void tracepoint_facts_index(const struct trace *trace, struct map *index) {
    vector_for_each (fact, &trace->facts)
        if (fact->kind == FACT_TRACEPOINT)
            map_set(index, fact->tracepoint.id, (uint64_t)(fact - trace->facts.items) + 1);
}

static enum tracepoint_kind kind_of(const struct fact *fact) {
    static const char *const first_lines[] = {
        [TRACEPOINT_SWITCH] = "name: sched_switch\n",
        [TRACEPOINT_WAKING] = "name: sched_waking\n",
        [TRACEPOINT_WAKEUP] = "name: sched_wakeup\n",
        [TRACEPOINT_WAKEUP_NEW] = "name: sched_wakeup_new\n",
    };
    for (size_t kind = TRACEPOINT_SWITCH; kind < ARRAY_SIZE(first_lines); kind++)
        if (has_prefix(fact->tracepoint.format, first_lines[kind]))
            return (enum tracepoint_kind)kind;
    return TRACEPOINT_OTHER;
}

static struct raw_field find_field(struct tep_event *event, const char *name) {
    const struct tep_format_field *field = tep_find_any_field(event, name);
    if (!field || field->offset < 0 || field->size < 0 || field->flags & TEP_FIELD_IS_DYNAMIC)
        return (struct raw_field){0};
    return (struct raw_field){(uint32_t)field->offset, (uint32_t)field->size};
}

static struct tracepoint find_fields(struct tep_event *event, enum tracepoint_kind kind) {
    bool switches = kind == TRACEPOINT_SWITCH;
    struct tracepoint found = {
        .kind = kind,
        .flags = find_field(event, "common_flags"),
        .current_id = find_field(event, switches ? "prev_pid" : "common_pid"),
        .current_comm = find_field(event, "prev_comm"),
        .prev_state = find_field(event, "prev_state"),
        .other_id = find_field(event, switches ? "next_pid" : "pid"),
        .other_comm = find_field(event, switches ? "next_comm" : "comm"),
    };
    bool whole =
        found.current_id.size && found.other_id.size && (!switches || found.prev_state.size);
    return whole ? found : (struct tracepoint){0};
}

struct tracepoint tracepoint_parse(const struct fact *fact) {
    enum tracepoint_kind kind = kind_of(fact);
    const char *format = fact->tracepoint.format;
    const char *print = strstr(format, "\nprint fmt:");
    size_t length = print ? (size_t)(print - format) : strlen(format);
    if (kind == TRACEPOINT_OTHER || length > LONGEST_FORMAT)
        return (struct tracepoint){0};
    // The print format is a C expression that nothing here needs, so the library never sees it.
    AUTO_FREE char *fields = string_format("%.*s\nprint fmt: \"\"\n", (int)length, format);
    tep_set_loglevel(TEP_LOG_NONE);
    struct tep_handle *parser = must_have(tep_alloc());
    struct tep_event *event = NULL;
    struct tracepoint found = {0};
    if (tep_parse_format(parser, &event, fields, strlen(fields), "sched") == 0)
        found = find_fields(event, kind);
    tep_free(parser);
    return found;
}
