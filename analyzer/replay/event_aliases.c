#include "analyzer/replay/event_aliases.h"

#include "analyzer/replay/event_choice.h"

// Equal for events that count the same thing on any host; 0 where the attr does not tell.
static uint64_t meaning_of(const struct event *event) {
    const struct perf_event_attr *attr = &event->attr;
    if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_SOFTWARE)
        return 0;
    // The upper half of a hardware event's config only picks the kind of core.
    uint32_t config = event_is_clock(event) ? PERF_COUNT_SW_CPU_CLOCK : (uint32_t)attr->config;
    return pair_key((attr->type + 1) << 2 | attr->exclude_user << 1 | attr->exclude_kernel, config);
}

static void align_trace(struct replay *replay, struct map *name_by_meaning) {
    AUTO_VECTOR u32_vector names = {};
    // A view that weighs samples meets the same error, and reports it.
    error_destroy(choose_events(replay, &names));
    CLEANUP(map_deinit) struct map taken = {};
    vector_for_each (name, &names)
        map_set(&taken, *name, true);
    for (size_t i = 0; i < names.count; i++) {
        uint64_t meaning = names.items[i] ? meaning_of(&replay->trace->events.list.items[i]) : 0;
        uint64_t first_name = map_get(name_by_meaning, meaning);
        if (meaning && !first_name) {
            map_set(name_by_meaning, meaning, names.items[i]);
        } else if (first_name && !map_get(&taken, first_name)) {
            map_set(&replay->event_aliases, names.items[i], first_name);
            map_set(&taken, first_name, true);
        }
    }
}

void align_event_names(struct replay *const *replays, size_t count) {
    CLEANUP(map_deinit) struct map name_by_meaning = {};
    for (size_t i = 0; i < count; i++)
        align_trace(replays[i], &name_by_meaning);
}
