#include "analyzer/unwind/unwind.h"

#include "analyzer/unwind/frame.h"
#include "analyzer/unwind/rule_store.h"
#include "analyzer/unwind/stack_extents.h"
#include "src/parse.h"

#define RECENT_RULES (1 << 13)
// More than fit in the largest copy; it ends a loop of forged signal frames.
#define MAX_FRAMES 16384

struct unwind_rules {
    const char *arch;
    struct rule_store *store;
    pthread_mutex_t lock;
    struct stack_extents extents; // Of the unwinders that were destroyed.
};

struct recent_rule {
    const void *layout;
    uint64_t address;
    const struct rule *rule;
};

struct unwinder {
    struct unwind_rules *rules;
    const struct machine *machines[PERF_SAMPLE_REGS_ABI_64 + 1];
    struct rule_reader reader;
    u64_vector chain;
    struct stack_extents extents;

    // Of the current sample:
    const struct sample *sample;
    struct address_space_view space;
    struct words recorded; // The user part of its own chain: the pc, and return addresses.
    struct unwind_frame frame;
    bool lacks_frames;

    struct recent_rule recent[2][RECENT_RULES]; // By word size.
};

struct unwind_rules *unwind_rules_create(struct binaries *binaries, const struct trace *trace) {
    struct unwind_rules *rules = allocate_zeroed(1, sizeof *rules);
    rules->arch = trace_property(trace, "arch");
    rules->store = rule_store_create(binaries);
    pthread_mutex_init(&rules->lock, nullptr);
    return rules;
}

void unwind_rules_destroy(struct unwind_rules *rules) {
    if (!rules)
        return;
    rule_store_destroy(rules->store);
    stack_extents_deinit(&rules->extents);
    free(rules);
}

struct unwinder *unwinder_create(struct unwind_rules *rules) {
    struct unwinder *unwinder = allocate_zeroed(1, sizeof *unwinder);
    unwinder->rules = rules;
    for (size_t abi = 0; abi < ARRAY_SIZE(unwinder->machines); abi++)
        unwinder->machines[abi] = machine_find(rules->arch, abi);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder) {
    if (!unwinder)
        return;
    pthread_mutex_lock(&unwinder->rules->lock);
    stack_extents_merge(&unwinder->rules->extents, &unwinder->extents);
    pthread_mutex_unlock(&unwinder->rules->lock);
    stack_extents_deinit(&unwinder->extents);
    rule_reader_deinit(&unwinder->reader);
    vector_deinit(&unwinder->chain);
    free(unwinder);
}

uint32_t unwind_advised_copy_size(const struct unwind_rules *rules) {
    return stack_extents_copy_size(&rules->extents);
}

static bool reached_depth_limit(const struct sample *sample) {
    size_t depth = 0;
    for (size_t i = 0; i < sample->chain.count; i++)
        depth += sample->chain.items[i] < (uint64_t)PERF_CONTEXT_MAX;
    return depth == event_depth_limit(sample->origin.event);
}

static struct placement placement_at(const struct unwinder *unwinder, uint64_t address) {
    return unwinder->space.find(unwinder->space.layout, address);
}

// NULL where no code is mapped.
static inline const struct rule *rule_at(struct unwinder *unwinder, uint64_t address) {
    const struct machine *machine = unwinder->frame.machine;
    const void *layout = unwinder->space.layout;
    struct recent_rule *recent =
        &unwinder->recent[machine->word_size == 4]
                         [hash_u64(address ^ (uintptr_t)layout << 16) % RECENT_RULES];
    if (recent->address == address && recent->layout == layout)
        return recent->rule;
    struct placement place = placement_at(unwinder, address);
    *recent = (struct recent_rule){layout, address};
    if (place.binary)
        recent->rule = rule_store_find(unwinder->rules->store, &unwinder->reader, machine,
                                       place.binary, address - place.bias);
    return recent->rule;
}

// A call may be the last instruction of its function, so it is the call that is looked up.
static inline const struct rule *rule_of_frame(struct unwinder *unwinder) {
    uint64_t pc = frame_pc(&unwinder->frame);
    const struct rule *rule = rule_at(unwinder, pc - !unwinder->frame.pc_is_exact);
    if (__builtin_expect(!rule || rule->kind != RULE_UNCOVERED, 1))
        return rule;
    // No call precedes the code that ends a signal, and newer kernels' tables begin right at it.
    const struct rule *exact = rule_at(unwinder, pc);
    return exact && exact->is_signal_frame ? exact : rule;
}

// aarch64 signs a return address in the bits above the address space, whose size no trace tells.
static uint64_t without_signature(struct unwinder *unwinder, uint64_t address) {
    static const uint8_t address_bits[] = {52, 48, 47, 42, 39};
    for (size_t i = 0; i < ARRAY_SIZE(address_bits); i++) {
        uint64_t plain = address & ((UINT64_C(1) << address_bits[i]) - 1);
        if (rule_at(unwinder, plain - 1))
            return plain;
    }
    return address;
}

static bool has_tables(const struct rule *rule) {
    return rule->kind != RULE_UNCOVERED && rule->kind != RULE_NO_TABLES;
}

// The link register may be left over from a call that the function made itself. Then it cannot
// lead into another function.
static bool link_leaves_function(const struct unwinder *unwinder, uint64_t pc, uint64_t link) {
    struct placement here = placement_at(unwinder, pc), there = placement_at(unwinder, link - 1);
    if (!there.binary || there.binary != here.binary)
        return there.binary;
    if (binary_is_jit(here.binary))
        return false;
    struct function function;
    uint64_t call = link - 1 - there.bias;
    return binary_find_function(here.binary, pc - here.bias, 0, &function)
               ? call - function.offset >= function.size
               : binary_find_function(there.binary, call, 0, &function);
}

// For code without tables, such as some kernels' vdso.
static bool link_leads_to_caller(struct unwinder *unwinder) {
    const struct unwind_frame *frame = &unwinder->frame;
    uint8_t link = frame->machine->link;
    if (!frame->pc_is_exact || !register_is_known(&frame->registers, link))
        return false;
    uint64_t caller = without_signature(unwinder, frame->registers.value[link]), saved;
    if (frame_read(frame, frame_record(frame) + 8, &saved) &&
        without_signature(unwinder, saved) == caller)
        return false;
    return link_leaves_function(unwinder, frame_pc(frame), caller);
}

static bool step(struct unwinder *unwinder, const struct rule *rule) {
    struct unwind_frame *frame = &unwinder->frame;
    if (frame->machine->link == NO_REGISTER)
        return frame_step(frame, rule);
    if (!has_tables(rule) && link_leads_to_caller(unwinder))
        frame_step_by_link(frame);
    else if (!frame_step(frame, rule))
        return false;
    frame->registers.value[frame->machine->pc] = without_signature(unwinder, frame_pc(frame));
    return true;
}

// Entry code clears the frame pointer. So may any other code, in a file that we know nothing of.
static bool is_outermost(const struct unwind_frame *frame, const struct rule *rule,
                         bool came_by_record) {
    if (has_tables(rule))
        return rule->kind == RULE_OUTERMOST;
    uint8_t fp = frame->machine->fp;
    return register_is_known(&frame->registers, fp) && !frame->registers.value[fp] &&
           (came_by_record || (rule->kind == RULE_UNCOVERED && !frame->pc_is_exact));
}

bool function_starts_thread(const char *name, const char *file) {
    if (name)
        return strstr(name, "libc_start_") || strcmp(name, "start_thread") == 0;
    return has_prefix(file, "libc.so") || has_prefix(file, "libc-") || has_prefix(file, "ld-musl");
}

static bool starts_thread(const struct unwinder *unwinder, uint64_t address) {
    struct placement place = placement_at(unwinder, address);
    struct function function;
    bool found = binary_find_function(place.binary, address - place.bias, 0, &function);
    return function_starts_thread(found ? function.name : nullptr, binary_name(place.binary));
}

// The place in the recorded chain of the return address in the current frame record; 0 if the
// kernel did not come by that record.
static size_t find_recorded_caller(const struct unwinder *unwinder, uint64_t first_record) {
    uint64_t wanted = frame_record(&unwinder->frame), record = first_record;
    for (size_t index = 1; wanted && index < unwinder->recorded.count; index++) {
        if (record == wanted)
            return index;
        if (!frame_read(&unwinder->frame, record, &record))
            break;
    }
    return 0;
}

static void mark_missing_frames(struct unwinder *unwinder) {
    vector_push(&unwinder->chain, CONTEXT_TRUNCATED);
    unwinder->lacks_frames = true;
}

// Appends the callers that the kernel found by frame pointers, and marks the gap after any
// function that keeps none. False if they do not reach the start of the thread.
static bool follow_recorded_chain(struct unwinder *unwinder, const struct rule *rule,
                                  uint64_t first_record) {
    size_t first = find_recorded_caller(unwinder, first_record), index = first;
    if (!first)
        return false;
    bool adjacent = frame_owns_record(&unwinder->frame, rule);
    for (; index < unwinder->recorded.count; index++) {
        uint64_t address = unwinder->recorded.items[index];
        if (!(rule = rule_at(unwinder, address - 1)))
            break;
        if (!adjacent)
            mark_missing_frames(unwinder);
        vector_push(&unwinder->chain, address);
        adjacent = rule_keeps_record(unwinder->frame.machine, rule);
        if (rule->kind == RULE_OUTERMOST || (!adjacent && starts_thread(unwinder, address - 1)))
            return true;
    }
    return index > first && adjacent && !reached_depth_limit(unwinder->sample);
}

// makecontext begins a stack with a return address that no call left: the start of a function.
static bool begins_coroutine(struct unwinder *unwinder) {
    uint64_t pc = frame_pc(&unwinder->frame);
    struct placement place = placement_at(unwinder, pc);
    struct function function;
    return !unwinder->frame.pc_is_exact && place.binary && !binary_is_jit(place.binary) &&
           !binary_find_function(place.binary, pc - 1 - place.bias, 0, &function) &&
           binary_find_function(place.binary, pc - place.bias, 0, &function);
}

// Appends the current frame and its callers. False if they do not reach the start of the thread.
static bool walk(struct unwinder *unwinder) {
    struct unwind_frame *frame = &unwinder->frame;
    uint64_t first_record = frame_record(frame);
    const struct rule *rule = rule_of_frame(unwinder);
    bool came_by_record = false;
    vector_push(&unwinder->chain, (uint64_t)PERF_CONTEXT_USER);
    vector_push(&unwinder->chain, frame_pc(frame));
    while (rule && unwinder->chain.count < MAX_FRAMES) {
        if (is_outermost(frame, rule, came_by_record))
            return true;
        if (!step(unwinder, rule))
            return follow_recorded_chain(unwinder, rule, first_record);
        if (!frame_pc(frame) && has_tables(rule))
            return true;
        came_by_record = !has_tables(rule);
        if (!(rule = rule_of_frame(unwinder)))
            break;
        bool is_first =
            rule->kind == RULE_UNCOVERED && !came_by_record && begins_coroutine(unwinder);
        // A handler returns to the start of the code that ends a signal, which called nothing.
        if (frame->pc_is_exact || rule->is_signal_frame || is_first)
            vector_push(&unwinder->chain, (uint64_t)PERF_CONTEXT_USER);
        vector_push(&unwinder->chain, frame_pc(frame));
        if (is_first)
            return true;
    }
    return false;
}

// Begins the result with the kernel's frames, and sets the recorded user frames aside.
static void split_recorded_chain(struct unwinder *unwinder, struct words chain) {
    unwinder->chain.count = 0;
    unwinder->recorded = (struct words){};
    for (size_t i = 0; i < chain.count && chain.items[i] != CONTEXT_USER_DEFERRED; i++) {
        if (chain.items[i] == (uint64_t)PERF_CONTEXT_USER) {
            unwinder->recorded = (struct words){chain.items + i + 1, chain.count - i - 1};
            return;
        }
        vector_push(&unwinder->chain, chain.items[i]);
    }
}

static const struct machine *machine_of(const struct unwinder *unwinder,
                                        const struct sample *sample) {
    return sample->register_abi < ARRAY_SIZE(unwinder->machines)
               ? unwinder->machines[sample->register_abi]
               : nullptr;
}

// A function that calls nothing saves no frame record, so the kernel's chain skips its caller.
static struct words with_caller_of_leaf(struct unwinder *unwinder, const struct sample *sample) {
    const struct machine *machine = unwinder->frame.machine = machine_of(unwinder, sample);
    if (!machine || machine->link == NO_REGISTER)
        return sample->chain;
    struct registers registers;
    registers_load(machine, sample->origin.event->attr.sample_regs_user, sample->registers,
                   &registers);
    split_recorded_chain(unwinder, sample->chain);
    struct words recorded = unwinder->recorded;
    if (!recorded.count || !register_is_known(&registers, machine->link))
        return sample->chain;
    uint64_t link = registers.value[machine->link];
    if (!placement_at(unwinder, link - 1).binary)
        link = without_signature(unwinder, link);
    if ((recorded.count > 1 && recorded.items[1] == link) ||
        !link_leaves_function(unwinder, recorded.items[0], link))
        return sample->chain;
    vector_push(&unwinder->chain, (uint64_t)PERF_CONTEXT_USER);
    vector_push(&unwinder->chain, recorded.items[0]);
    vector_push(&unwinder->chain, link);
    for (size_t i = 1; i < recorded.count; i++)
        vector_push(&unwinder->chain, recorded.items[i]);
    if (reached_depth_limit(sample))
        vector_push(&unwinder->chain, CONTEXT_TRUNCATED);
    return (struct words){(const packed_u64 *)unwinder->chain.items, unwinder->chain.count};
}

static bool begin_frame(struct unwinder *unwinder, const struct sample *sample) {
    struct unwind_frame *frame = &unwinder->frame;
    frame->machine = machine_of(unwinder, sample);
    if (!frame->machine)
        return false;
    registers_load(frame->machine, sample->origin.event->attr.sample_regs_user, sample->registers,
                   &frame->registers);
    if (!register_is_known(&frame->registers, frame->machine->pc) ||
        !register_is_known(&frame->registers, frame->machine->sp))
        return false;
    frame->stack = sample->stack;
    frame->stack_address = frame_sp(frame);
    frame->pc_is_exact = frame->sp_is_exact = true;
    frame->needed_size = 0;
    return true;
}

static void note_extent(struct unwinder *unwinder) {
    const struct unwind_frame *frame = &unwinder->frame;
    const struct sample *sample = unwinder->sample;
    uint32_t asked = sample->origin.event->attr.sample_stack_user;
    if (!frame->needed_size && !unwinder->lacks_frames)
        stack_extents_add_whole(&unwinder->extents, sample->origin.tid, frame->stack_address,
                                frame_sp(frame));
    // Below that size the kernel stopped at a page that was not in memory, as it would again.
    else if (frame->needed_size > asked && unwinder->lacks_frames)
        stack_extents_add_cut(&unwinder->extents, sample->origin.tid, frame->stack_address,
                              frame->needed_size, asked);
    else
        unwinder->extents.lost += unwinder->lacks_frames;
}

struct words unwind_sample(struct unwinder *unwinder, const struct sample *sample,
                           struct address_space_view space) {
    unwinder->sample = sample;
    unwinder->space = space;
    if (!(sample->origin.event->attr.sample_type & PERF_SAMPLE_STACK_USER))
        return with_caller_of_leaf(unwinder, sample);
    unwinder->lacks_frames = false;
    split_recorded_chain(unwinder, sample->chain);
    if (begin_frame(unwinder, sample)) {
        if (!walk(unwinder))
            mark_missing_frames(unwinder);
        note_extent(unwinder);
    } else if (unwinder->recorded.count) {
        return sample->chain;
    } else {
        if (sample->cpumode == PERF_RECORD_MISC_USER) {
            vector_push(&unwinder->chain, (uint64_t)PERF_CONTEXT_USER);
            vector_push(&unwinder->chain, sample->ip);
        }
        mark_missing_frames(unwinder);
    }
    return (struct words){(const packed_u64 *)unwinder->chain.items, unwinder->chain.count};
}
