#include "analyzer/annotate/ipc_events.h"

#include "analyzer/replay/event_choice.h"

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

static bool counts_cycles(const struct event *event) {
    return is_hardware(event, PERF_COUNT_HW_CPU_CYCLES) || has_name(event, "cycles") ||
           has_name(event, "cpu-cycles") || has_name(event, "cpu_cycles");
}

static bool counts_instructions(const struct event *event) {
    return is_hardware(event, PERF_COUNT_HW_INSTRUCTIONS) || has_name(event, "instructions") ||
           has_name(event, "inst_retired");
}

static bool count_alike(const struct event *a, const struct event *b) {
    return a->attr.exclude_user == b->attr.exclude_user &&
           a->attr.exclude_kernel == b->attr.exclude_kernel;
}

bool ipc_events_find(const struct replay *replay, struct ipc_events *found) {
    struct selection selection;
    struct replay unselected = replay_of_all_events(replay, &selection);
    AUTO_VECTOR u32_vector names = {0};
    error_destroy(choose_events(&unselected, &names));
    const struct event *events = replay->trace->events.list.items;
    for (size_t cycles = 0; cycles < names.count; cycles++) {
        if (!names.items[cycles] || !counts_cycles(&events[cycles]))
            continue;
        for (size_t other = 0; other < names.count; other++) {
            *found = (struct ipc_events){names.items[other], names.items[cycles]};
            if (found->instructions && counts_instructions(&events[other]) &&
                count_alike(&events[cycles], &events[other]))
                return true;
        }
    }
    return false;
}
