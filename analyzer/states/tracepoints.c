#include "analyzer/states/tracepoints.h"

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

static uint32_t number_after_key(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? (uint32_t)min_u64(strtoull(found + strlen(key), nullptr, 10), UINT32_MAX) : 0;
}

// A field's line reads "field:char prev_comm[16]; offset:8; size:16; signed:0;". The text comes
// from the trace, and libtraceevent crashes on some that is broken.
static struct raw_field find_field(const char *format, const char *name) {
    AUTO_FREE char *lines = must_have(strndup(format, LONGEST_FORMAT));
    size_t length = strlen(name);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        char *declaration = strsep(&line, ";");
        if (!line || !has_prefix(declaration + strspn(declaration, " \t"), "field"))
            continue;
        // This also cuts the name off a string that lies elsewhere: "__data_loc char[] comm".
        declaration[strcspn(declaration, "[")] = 0;
        if (has_suffix(declaration, name) && strlen(declaration) > length &&
            declaration[strlen(declaration) - length - 1] == ' ')
            return (struct raw_field){number_after_key(line, "offset:"),
                                      number_after_key(line, "size:")};
    }
    return (struct raw_field){};
}

static struct tracepoint find_fields(const char *format, enum tracepoint_kind kind) {
    bool switches = kind == TRACEPOINT_SWITCH;
    struct tracepoint found = {
        .kind = kind,
        .flags = find_field(format, "common_flags"),
        .current_id = find_field(format, switches ? "prev_pid" : "common_pid"),
        .current_comm = find_field(format, "prev_comm"),
        .prev_state = find_field(format, "prev_state"),
        .other_id = find_field(format, switches ? "next_pid" : "pid"),
        .other_comm = find_field(format, switches ? "next_comm" : "comm"),
    };
    bool whole =
        found.current_id.size && found.other_id.size && (!switches || found.prev_state.size);
    return whole ? found : (struct tracepoint){};
}

struct tracepoint tracepoint_parse(const struct fact *fact) {
    enum tracepoint_kind kind = kind_of(fact);
    return kind == TRACEPOINT_OTHER ? (struct tracepoint){}
                                    : find_fields(fact->tracepoint.format, kind);
}
