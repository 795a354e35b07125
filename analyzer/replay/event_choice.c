#include "analyzer/replay/event_choice.h"

// "cpu_core/cycles/u" gives "cycles:u". NULL for a name without a PMU.
static char *name_without_pmu(const char *name) {
    const char *first = strchr(name, '/');
    const char *last = strrchr(name, '/');
    if (first == last)
        return nullptr;
    return string_format("%.*s%s%s", (int)(last - first - 1), first + 1,
                         last[1] && last[1] != ':' ? ":" : "", last + 1);
}

// The name that this event shares with its twin on another kind of core, or NULL.
static char *hybrid_name(const struct event_table *events, const struct event *event) {
    char *shared = name_without_pmu(event->name);
    vector_for_each (other, &events->list) {
        AUTO_FREE char *others = shared ? name_without_pmu(other->name) : nullptr;
        if (others && strcmp(others, shared) == 0 && strcmp(other->name, event->name) != 0)
            return shared;
    }
    free(shared);
    return nullptr;
}

// "cycles" also picks "cycles:ppp" and "cycles/period=9/", and "sched_switch" its tracepoint.
static bool name_matches(const char *name, const char *wanted) {
    size_t length = strlen(wanted);
    const char *colon = strchr(name, ':');
    return (strncmp(name, wanted, length) == 0 && strchr(":/", name[length])) ||
           (colon && strcmp(colon + 1, wanted) == 0);
}

static bool is_sampled(const struct event *event) {
    return event->flags & EVENT_PROFILED ||
           (event->attr.sample_period && !event_is_software(event, PERF_COUNT_SW_DUMMY));
}

static struct error *no_such_event(const struct trace *trace, const char *wanted) {
    CLEANUP(buffer_deinit) struct buffer known = {};
    vector_for_each (event, &trace->events.list) {
        AUTO_FREE char *item = string_format("%s%s", known.size ? ", " : "", event->name);
        if (is_sampled(event) && !strstr(buffer_string(&known), event->name))
            buffer_append_string(&known, item);
    }
    return error_create("%s: it has no samples of the event '%s', only of %s", trace->path, wanted,
                        known.size ? buffer_string(&known) : "none");
}

static bool choose_event(const struct replay *replay, const char *wanted, bool exactly,
                         u32_vector *names) {
    const struct event_table *events = &replay->trace->events;
    bool found = false;
    vector_for_each (event, &events->list) {
        AUTO_FREE char *shared = hybrid_name(events, event);
        const char *name = shared ? shared : event->name;
        if (!wanted) {
            if (!(event->flags & EVENT_PROFILED))
                continue;
        } else if (exactly ? strcmp(event->name, wanted) == 0 : name_matches(event->name, wanted)) {
            name = event->name;
        } else if (exactly || !name_matches(name, wanted)) {
            continue;
        }
        if (is_sampled(event)) {
            name_id own = *name ? catalog_add_name(replay->catalog, name) : NAME_UNKNOWN;
            name_id alias = (name_id)map_get(&replay->event_aliases, own);
            names->items[event_index(events, event)] = alias ? alias : own;
            found = true;
        }
    }
    return found;
}

struct error *choose_events(const struct replay *replay, u32_vector *names) {
    vector_cover(names, replay->trace->events.list.count - 1);
    if (!replay->selection->events.count)
        choose_event(replay, nullptr, false, names);
    vector_for_each (wanted, &replay->selection->events)
        if (!choose_event(replay, *wanted, true, names) &&
            !choose_event(replay, *wanted, false, names))
            return no_such_event(replay->trace, *wanted);
    return nullptr;
}
