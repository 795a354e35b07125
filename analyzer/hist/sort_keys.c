#include "analyzer/hist/sort_keys.h"

#include "src/parse.h"

#define OF_CONTEXT(field) false, offsetof(struct stack_context, field)
#define OF_FRAME(field) true, offsetof(struct frame, field)

static const struct sort_key all_keys[] = {
    {"comm", "Command", NEED_COMM, KEY_NAME, OF_CONTEXT(comm)},
    {"dso", "Shared Object", NEED_LEAF, KEY_NAME, OF_FRAME(dso)},
    {"symbol", "Symbol", NEED_LEAF | NEED_SYMBOLS, KEY_NAME, OF_FRAME(symbol)},
    {"pid", "Pid", NEED_PID, KEY_ID, OF_CONTEXT(pid)},
    {"tid", "Tid", NEED_TID, KEY_ID, OF_CONTEXT(tid)},
    {"cpu", "CPU", NEED_CPU, KEY_ID, OF_CONTEXT(cpu)},
    {"cgroup", "Cgroup", NEED_CGROUP, KEY_NAME, OF_CONTEXT(cgroup)},
    {"container", "Container", NEED_CGROUP, KEY_NAME, OF_CONTEXT(container)},
    {"pod", "Pod", NEED_CGROUP, KEY_NAME, OF_CONTEXT(pod)},
    {"state", "State", NEED_STATE, KEY_NAME, OF_CONTEXT(state)},
    {"waker", "Waker", NEED_WAKER, KEY_NAME, OF_CONTEXT(waker)},
    {"syscall", "Syscall", NEED_STACKS | NEED_CALL_SITE, KEY_NAME, OF_CONTEXT(syscall)},
    {"caller", "Caller", NEED_STACKS | NEED_CALL_SITE, KEY_NAME, OF_CONTEXT(caller)},
    {"srcline", "Source:Line", NEED_LEAF | NEED_SYMBOLS | NEED_LINES, KEY_NAME, OF_FRAME(srcline)},
    {"srcfile", "Source File", NEED_LEAF | NEED_SYMBOLS | NEED_LINES, KEY_NAME, OF_FRAME(srcfile)},
    {"time", "Time", NEED_TIME, KEY_TIME, OF_CONTEXT(time)},
    {"trace", "Trace", 0, KEY_NAME, OF_CONTEXT(trace)},
    {"dso_from", "From Object", NEED_BRANCHES, KEY_NAME, OF_FRAME(dso)},
    {"dso_to", "To Object", NEED_BRANCHES, KEY_NAME, OF_CONTEXT(dso_to)},
    {"symbol_from", "From Symbol", NEED_BRANCHES | NEED_SYMBOLS, KEY_NAME, OF_FRAME(symbol)},
    {"symbol_to", "To Symbol", NEED_BRANCHES | NEED_SYMBOLS, KEY_NAME, OF_CONTEXT(symbol_to)},
};

static_assert(ARRAY_SIZE(all_keys) <= MAX_SORT_KEYS, "a list must have room for every key");

const char *sort_key_name(size_t index) {
    return index < ARRAY_SIZE(all_keys) ? all_keys[index].name : nullptr;
}

int sort_keys_find(const struct sort_keys *keys, const char *name) {
    for (size_t i = 0; i < keys->count; i++)
        if (strcmp(keys->items[i]->name, name) == 0)
            return (int)i;
    return -1;
}

struct error *sort_keys_add(struct sort_keys *keys, const char *list) {
    CLEANUP(string_vector_deinit) string_vector names = {};
    split_list(list, &names);
    vector_for_each (name, &names) {
        if (strcasecmp(*name, "overhead") == 0) // perf's word for the order that rows always have.
            continue;
        size_t index;
        RETURN_IF_ERROR(parse_choice("sort key", strcasecmp(*name, "sym") == 0 ? "symbol" : *name,
                                     all_keys, &index));
        if (sort_keys_find(keys, all_keys[index].name) < 0)
            keys->items[keys->count++] = &all_keys[index];
    }
    return names.count ? nullptr : error_wrong_call("the list of sort keys is empty");
}

void sort_keys_add_known(struct sort_keys *keys, const char *list) {
    error_destroy(sort_keys_add(keys, list));
}

unsigned sort_keys_needs(const struct sort_keys *keys) {
    unsigned needs = 0;
    for (size_t i = 0; i < keys->count; i++)
        needs |= keys->items[i]->needs;
    return needs;
}

int sort_key_compare(const struct sort_key *key, const struct catalog *catalog, uint64_t a,
                     uint64_t b) {
    if (key->kind != KEY_NAME || a == b)
        return compare_u64(a, b);
    return strcmp(catalog_name(catalog, (name_id)a), catalog_name(catalog, (name_id)b));
}

void sort_key_format(const struct sort_key *key, const struct catalog *catalog, uint64_t value,
                     struct buffer *out) {
    if (key->kind == KEY_NAME)
        buffer_append_string(out, catalog_name(catalog, (name_id)value));
    else if (key->kind == KEY_ID)
        buffer_format(out, "%d", (int)value);
    else
        buffer_format(out, "%.6f", (double)value / NS_PER_SECOND);
}
