#include "analyzer/replay/branches.h"

#include "analyzer/replay/event_choice.h"

bool event_has_blocks(const struct event *event) {
    uint64_t type = event->attr.branch_sample_type;
    return event_has_branches(event) && type & PERF_SAMPLE_BRANCH_ANY &&
           !(type & (PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_NO_CYCLES));
}

void chain_from_call_branches(struct sample *sample, u64_vector *words) {
    if (!sample->branches.count)
        return;
    struct words chain = sample->chain;
    size_t kept = 0;
    for (words->count = 0; kept < chain.count && chain.items[kept] != PERF_CONTEXT_USER; kept++)
        vector_push(words, chain.items[kept]);
    vector_push(words, PERF_CONTEXT_USER);
    // Where the task was, or else the function that it called last.
    vector_push(words, kept + 1 < chain.count ? chain.items[kept + 1] : sample->branches.items[1]);
    for (size_t i = 0; i < sample->branches.count; i += BRANCH_WORDS) {
        vector_push(words, PERF_CONTEXT_USER); // A call itself follows, not a return address.
        vector_push(words, sample->branches.items[i]);
    }
    sample->chain = (struct words){words->items, words->count};
}

bool replay_weighs_event(const struct replay *replay, bool (*test)(const struct event *)) {
    AUTO_VECTOR u32_vector names = {};
    error_destroy(choose_events(replay, &names));
    const struct event *events = replay->trace->events.list.items;
    // The members of a group are weighed with their leader's samples.
    for (size_t i = 0; i < names.count; i++) {
        const struct event *leader = &events[events[i].leader];
        bool is_read = leader->attr.sample_type & PERF_SAMPLE_READ;
        if (names.items[i] && test(is_read ? leader : &events[i]))
            return true;
    }
    return false;
}

static struct perf_branch_entry entry_at(struct words branches, size_t index) {
    struct perf_branch_entry entry;
    memcpy(&entry, branches.items + index * BRANCH_WORDS, sizeof entry);
    return entry;
}

uint64_t weigh_branch(struct words branches, size_t index, uint64_t key[BRANCH_WORDS]) {
    struct perf_branch_entry entry = entry_at(branches, index);
    key[0] = entry.from;
    key[1] = entry.to;
    key[2] = entry.mispred ? FRAME_MISPREDICTED : entry.predicted ? FRAME_PREDICTED : 0;
    // Old kernels pass on the slots that the CPU had not filled yet.
    return entry.from || entry.to;
}

uint64_t weigh_block(struct words branches, size_t index, uint64_t key[BRANCH_WORDS]) {
    if (index + 1 >= branches.count / BRANCH_WORDS)
        return 0;
    struct perf_branch_entry closing = entry_at(branches, index);
    key[0] = entry_at(branches, index + 1).to;
    key[1] = closing.from;
    key[2] = 0;
    return key[0] && key[0] <= key[1] ? closing.cycles : 0;
}

// No entry says which address space it is in, and a 32-bit kernel's top bit is not set.
static frame_id resolve_end(struct resolver *resolver, const struct replay *replay,
                            const struct raw_stack *space, uint64_t address) {
    bool in_kernel = address && !layout_find(space->layout, address) &&
                     (address >> 63 || binaries_find_kernel_code(replay->binaries, address));
    return resolve_address(resolver, space, address, in_kernel).frames[0];
}

struct frame_list resolve_branch(struct resolver *resolver, const struct replay *replay,
                                 const struct raw_stack *space, const uint64_t key[BRANCH_WORDS],
                                 struct stack_context *context, frame_id frames[BRANCH_WORDS]) {
    frames[0] = resolve_end(resolver, replay, space, key[0]);
    frames[1] = resolve_end(resolver, replay, space, key[1]);
    frames[2] = (frame_id)key[2];
    context->symbol_to = catalog_frame(replay->catalog, frames[1])->symbol;
    context->dso_to = catalog_frame(replay->catalog, frames[1])->dso;
    return (struct frame_list){frames, key[2] ? 3 : 2};
}
