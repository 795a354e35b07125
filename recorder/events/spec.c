#include "recorder/events/spec.h"

#include "formats/event_names.h"

#define MODIFIERS "ukhpGH"
#define MOST_PRECISE 3

static void apply_modifiers(const char *letters, struct perf_event_attr *attr) {
    if (strpbrk(letters, "ukh")) {
        attr->exclude_user = !strchr(letters, 'u');
        attr->exclude_kernel = !strchr(letters, 'k');
        attr->exclude_hv = !strchr(letters, 'h');
    }
    if (strpbrk(letters, "GH")) {
        attr->exclude_guest = !strchr(letters, 'G');
        attr->exclude_host = !strchr(letters, 'H');
    }
    for (; *letters; letters++)
        if (*letters == 'p' && attr->precise_ip < MOST_PRECISE)
            attr->precise_ip++;
}

struct error *event_spec_parse(const char *text, struct tracefs *tracefs,
                               struct perf_event_attr *attr) {
    AUTO_FREE char *name = string_copy(text);
    char *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, MODIFIERS)]) {
        apply_modifiers(colon + 1, attr);
        *colon = 0;
    }
    if (event_from_name(name, attr))
        return nullptr;
    if ((colon = strchr(name, ':')) && !strchr(name, '/')) {
        AUTO_FREE char *first = must_have(strndup(name, (size_t)(colon - name)));
        if (event_from_name(first, attr))
            return error_wrong_call("unknown modifier in '%s'; the known ones are %s", text,
                                    MODIFIERS);
        uint64_t id;
        RETURN_IF_ERROR(tracefs_find(tracefs, name, &id));
        attr->type = PERF_TYPE_TRACEPOINT;
        attr->config = id;
        return nullptr;
    }
    const char *nearest = nearest_event_name(name);
    if (nearest)
        return error_wrong_call("unknown event '%s'; did you mean '%s'?", name, nearest);
    return error_wrong_call("unknown event '%s'; use a generic name such as cycles, a raw code "
                            "such as r01c2, or a tracepoint such as sched:sched_switch",
                            name);
}
