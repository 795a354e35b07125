#include "analyzer/annotate/ipc.h"

#include "analyzer/annotate/ipc_events.h"
#include "analyzer/symbols/once.h"

#define MOST_BINARIES_NAMED 3

struct decoded_function {
    struct once decoded;
    instruction_vector code;
    struct error *failure;
};

struct entry_ipc {
    struct ipc_counts counts;
    struct binary *unread; // The first whose code is missing,
    const char *reason;    // and why.
};

struct ipc {
    enum ipc_method method;
    const struct hist *hist;
    struct side_hist side;
    struct ipc_events events;
    char *description;
    const char *advice;         // Where there is no method.
    struct interner *functions; // The payloads are decoded functions.
    VECTOR(struct entry_ipc) by_entry;
};

static struct error *try_blocks(struct ipc *ipc, struct replay_list replays, enum ipc_wish wish) {
    const struct sort_keys *keys = &ipc->hist->options.keys;
    bool has_symbol =
        sort_keys_find(keys, "symbol") >= 0 || sort_keys_find(keys, "symbol_from") >= 0;
    if (!has_symbol && wish == IPC_WHERE_EXACT)
        return nullptr;
    RETURN_IF_ERROR(side_hist_init_blocks(&ipc->side, ipc->hist, replays));
    if (!side_hist_has_weight(&ipc->side))
        return nullptr;
    if (!has_symbol && ipc->side.hist->options.keys.count < keys->count) {
        ipc->advice = "branch stacks give the IPC of whole functions: add symbol to --sort, or use "
                      "the annotate view";
        return nullptr;
    }
    ipc->method = IPC_FROM_BLOCKS;
    ipc->description = string_copy("IPC: from branch stacks, the instructions of straight-line "
                                   "blocks over their cycles");
    return nullptr;
}

static struct error *try_events(struct ipc *ipc, struct replay_list replays) {
    const struct catalog *catalog = ipc->hist->catalog;
    if (hist_needs(ipc->hist) & NEED_BRANCHES || !ipc_events_find(replays.items[0], &ipc->events))
        return nullptr;
    ipc->method = IPC_FROM_EVENTS;
    ipc->description = string_format("IPC: the ratio of sampled events, %s over %s%s",
                                     catalog_name(catalog, ipc->events.instructions),
                                     catalog_name(catalog, ipc->events.cycles),
                                     ipc->hist->options.children ? ", children included" : "");
    side_hist_deinit(&ipc->side);
    return side_hist_init_events(&ipc->side, ipc->hist, replays);
}

struct error *ipc_create(const struct hist *hist, struct replay_list replays, enum ipc_wish wish,
                         struct ipc **ipc) {
    *ipc = nullptr;
    if (wish == IPC_NEVER)
        return nullptr;
    struct ipc *made = *ipc = allocate_zeroed(1, sizeof *made);
    made->hist = hist;
    made->advice = "IPC needs branch stacks with cycles (cgrec -b), or samples of both cycles and "
                   "instructions (cgrec -e cycles,instructions); this trace has neither";
    RETURN_IF_ERROR(try_blocks(made, replays, wish));
    if (!made->method && wish == IPC_WHERE_EXACT) {
        ipc_destroy(made);
        *ipc = nullptr;
        return nullptr;
    }
    made->functions = interner_create(sizeof(struct decoded_function));
    vector_cover(&made->by_entry, hist_entry_id_limit(hist));
    return made->method ? nullptr : try_events(made, replays);
}

void ipc_destroy(struct ipc *ipc) {
    if (!ipc)
        return;
    for (uint32_t id = 0; ipc->functions && id < interner_count(ipc->functions); id++) {
        struct decoded_function *function = interned_payload(ipc->functions, id);
        vector_deinit(&function->code);
        error_destroy(function->failure);
    }
    interner_destroy(ipc->functions);
    side_hist_deinit(&ipc->side);
    vector_deinit(&ipc->by_entry);
    free(ipc->description);
    free(ipc);
}

static struct error *read_code(const struct function_use *use, instruction_vector *code) {
    struct machine_code bytes;
    RETURN_IF_ERROR(function_use_find_code(use, &bytes));
    CLEANUP(map_deinit) struct map starts = {};
    return disassemble(&bytes, &starts, nullptr, code);
}

static const struct decoded_function *decode(struct ipc *ipc, const struct function_use *use) {
    uint32_t id = intern(ipc->functions, use, FUNCTION_IDENTITY_SIZE, nullptr);
    struct decoded_function *function = interned_payload(ipc->functions, id);
    if (once_begin(&function->decoded)) {
        function->failure = read_code(use, &function->code);
        once_end(&function->decoded);
    }
    return function;
}

static void add_blocks(struct ipc *ipc, const struct hist_entry *blocks, struct entry_ipc *result) {
    CLEANUP(function_uses_deinit) struct function_uses uses = {};
    function_uses_add_blocks(&uses, ipc->side.hist, blocks);
    function_uses_finish(&uses);
    vector_for_each (use, &uses.list) {
        const struct decoded_function *function = decode(ipc, use);
        if (!function->failure) {
            ipc_counts_add(&result->counts, use, &function->code);
        } else if (!result->unread) {
            result->unread = use->binary;
            result->reason = function->failure->message;
        }
    }
}

static uint64_t weight_of_event(const struct ipc *ipc, name_id event,
                                const struct hist_entry *entry) {
    const struct hist_entry *found = side_hist_find(&ipc->side, event, entry);
    return found ? hist_entry_weight(ipc->side.hist, found) : 0;
}

struct error *find_entry_ipc(struct hist_entry *entry, const struct hist_table *table,
                             void *argument, unsigned) {
    struct ipc *ipc = argument;
    struct entry_ipc *result = &ipc->by_entry.items[entry->id];
    if (ipc->method == IPC_FROM_EVENTS) {
        result->counts.executed = weight_of_event(ipc, ipc->events.instructions, entry);
        result->counts.cycles = weight_of_event(ipc, ipc->events.cycles, entry);
    } else if (ipc->method == IPC_FROM_BLOCKS) {
        const struct hist_entry *blocks = side_hist_find(&ipc->side, table->event, entry);
        if (blocks)
            add_blocks(ipc, blocks, result);
    }
    return nullptr;
}

enum ipc_method ipc_method(const struct ipc *ipc) {
    return ipc->method;
}

const char *ipc_description(const struct ipc *ipc) {
    return ipc->description;
}

struct ipc_counts ipc_of_entry(const struct ipc *ipc, const struct hist_entry *entry) {
    return ipc->by_entry.items[entry->id].counts;
}

static void note_unread(const struct ipc *ipc, const struct hist_table *table,
                        struct notes *notes) {
    CLEANUP(map_deinit) struct map weights = {};
    size_t named = 0;
    vector_for_each (entry, &table->entries) {
        const struct entry_ipc *result = &ipc->by_entry.items[entry->id];
        uint64_t before = map_get(&weights, (uintptr_t)result->unread);
        if (!result->unread || !entry->self.weight || before > table->kept.weight / 100)
            continue;
        map_add(&weights, (uintptr_t)result->unread, entry->self.weight);
        if (before + entry->self.weight > table->kept.weight / 100 && named++ < MOST_BINARIES_NAMED)
            notes_add(notes, "no IPC for %s: %s", binary_name(result->unread), result->reason);
    }
}

void ipc_note_gaps(const struct ipc *ipc, struct notes *notes) {
    if (!ipc->method)
        notes_add(notes, "%s", ipc->advice);
    vector_for_each (table, &ipc->hist->tables)
        note_unread(ipc, table, notes);
}
