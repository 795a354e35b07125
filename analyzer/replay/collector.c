#include "analyzer/replay/collector.h"

#include "analyzer/replay/branches.h"

#define RECENT_CONTEXTS 256
#define PREFETCH_DISTANCE 4
// The table of raw stacks also holds their contexts, each as the chain of an entry with this mark.
// So all that a collector knows is bounded, however many tasks a trace has.
#define IS_CONTEXT UINT32_MAX
#define CONTEXT_WORDS (sizeof(struct raw_context) / 8)

// All that tells two samples apart besides their addresses, as far as the question cares.
struct raw_context {
    const struct layout *layout;
    uint64_t jit_time;
    uint64_t cgroup;
    uint64_t time;
    name_id event;
    name_id comm;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint16_t cpumode;
    uint16_t depth_limit;
    uint32_t has_id_zero;
    uint32_t kernel_thread;
};

static_assert(sizeof(struct raw_context) == 64, "compared as bytes, so it has no padding");

struct recent_context {
    struct raw_context context;
    uint32_t id_plus_one;
};

struct collector {
    const struct replay *replay;
    unsigned needs;
    struct stack_sink sink;
    unsigned worker;
    uint64_t start_time;
    struct resolver *resolver;
    struct unwinder *unwinder;
    struct raw_table table;
    struct task_cache tasks;
    struct recent_context recent[RECENT_CONTEXTS];
};

struct collector *collector_create(struct replay *replay, unsigned needs, struct stack_sink sink,
                                   unsigned worker) {
    struct collector *collector = allocate_zeroed(1, sizeof *collector);
    collector->replay = replay;
    collector->needs = needs;
    collector->sink = sink;
    collector->worker = worker;
    collector->start_time = needs & NEED_TIME ? replay_span(replay).from : 0;
    collector->resolver = resolver_create(replay, needs);
    collector->unwinder = needs & NEED_CALLERS ? unwinder_create(replay->unwind_rules) : nullptr;
    raw_table_init(&collector->table, needs & NEED_CALLERS);
    return collector;
}

void collector_destroy(struct collector *collector) {
    if (!collector)
        return;
    resolver_destroy(collector->resolver);
    unwinder_destroy(collector->unwinder);
    raw_table_deinit(&collector->table);
    free(collector);
}

static const struct raw_context *context_of(const struct collector *collector,
                                            const struct raw_entry *entry) {
    return (const struct raw_context *)raw_table_at(&collector->table, entry->context)->chain;
}

static struct raw_stack stack_of(const struct raw_context *raw, const struct raw_entry *entry) {
    return (struct raw_stack){raw->layout,  raw->jit_time,
                              entry->ip,    {entry->chain, entry->chain_length},
                              raw->cpumode, raw->depth_limit};
}

struct frame_list collector_resolve(struct collector *collector, const struct raw_entry *entry) {
    struct raw_stack stack = stack_of(context_of(collector, entry), entry);
    return resolve_stack(collector->resolver, &stack);
}

// False if it may not wait, and would have to.
static bool hand_over(struct collector *collector, const struct raw_context *raw,
                      const struct raw_entry *entry, bool may_wait) {
    struct raw_stack stack = stack_of(raw, entry);
    struct stack_context context = {.event = raw->event,
                                    .trace = collector->replay->name,
                                    .comm = raw->comm,
                                    .pid = raw->pid,
                                    .tid = raw->tid,
                                    .cpu = raw->cpu,
                                    .kernel_thread = (uint16_t)raw->kernel_thread,
                                    .time = raw->time};
    if (collector->needs & NEED_CGROUP)
        context_set_cgroup(&context, history_cgroup(&collector->replay->history, raw->cgroup));
    if (collector->needs & NEED_BRANCH_STACK)
        stack.chain.count = 0;
    if (raw->has_id_zero)
        identify_id_zero(collector->resolver, &stack, raw->cgroup, &context);
    if (!may_wait)
        resolver_begin_attempt(collector->resolver);
    frame_id ends[BRANCH_WORDS];
    struct frame_list list = collector->needs & NEED_BRANCH_STACK
                                 ? resolve_branch(collector->resolver, collector->replay, &stack,
                                                  entry->chain, &context, ends)
                                 : resolve_stack(collector->resolver, &stack);
    if (!resolver_end_attempt(collector->resolver))
        return false;
    collector->sink.add(collector->sink.argument, collector->worker,
                        &(struct weighted_stack){
                            &context, list.frames, list.depth, {entry->weight, entry->samples}});
    return true;
}

// Outside a table, an entry follows its context.
static struct raw_entry *entry_after(const struct raw_context *context) {
    return (struct raw_entry *)(context + 1);
}

// NULL after the last. Start with NULL.
static const struct raw_context *next_put_off(const struct buffer *put_off,
                                              const struct raw_context *previous) {
    const void *next =
        previous ? (void *)(entry_after(previous)->chain + entry_after(previous)->chain_length)
                 : put_off->bytes;
    return put_off->size && next != put_off->bytes + put_off->size ? next : nullptr;
}

// The entries that would have to wait go to `put_off`.
static void empty_table(struct collector *collector, struct buffer *put_off) {
    const struct raw_table *table = &collector->table;
    const struct raw_entry *ahead = raw_table_next(table, nullptr);
    for (size_t i = 0; ahead && i < PREFETCH_DISTANCE; i++)
        ahead = raw_table_next(table, ahead);
    for (const struct raw_entry *entry = nullptr; (entry = raw_table_next(table, entry));) {
        if (ahead && ahead->samples)
            resolver_prefetch(collector->resolver, context_of(collector, ahead)->layout, ahead->ip);
        ahead = ahead ? raw_table_next(table, ahead) : nullptr;
        if (!entry->samples || hand_over(collector, context_of(collector, entry), entry, false))
            continue;
        buffer_append(put_off, context_of(collector, entry), sizeof(struct raw_context));
        buffer_append(put_off, entry, sizeof *entry + entry->chain_length * sizeof *entry->chain);
    }
    raw_table_clear(&collector->table);
    memset(collector->recent, 0, sizeof collector->recent);
}

void collector_flush(struct collector *collector) {
    CLEANUP(buffer_deinit) struct buffer put_off = {};
    empty_table(collector, &put_off);
    for (const struct raw_context *raw = nullptr; (raw = next_put_off(&put_off, raw));)
        hand_over(collector, raw, entry_after(raw), true);
}

static uint32_t add_context(struct raw_table *table, const struct raw_context *context) {
    struct words words = {(const packed_u64 *)context, CONTEXT_WORDS};
    return raw_table_place(table, raw_table_add(table, IS_CONTEXT, 0, words));
}

// While another worker loads a large binary, this one reads on. It keeps the stacks that need that
// binary, as long as a good part of the table stays free.
static void make_room(struct collector *collector) {
    struct raw_table *table = &collector->table;
    CLEANUP(buffer_deinit) struct buffer put_off = {};
    empty_table(collector, &put_off);
    for (const struct raw_context *raw = nullptr; (raw = next_put_off(&put_off, raw));) {
        const struct raw_entry *old = entry_after(raw);
        if (!raw_table_has_room(table, RAW_TABLE_SLOTS / 4, table->words / 3)) {
            hand_over(collector, raw, old, true);
            continue;
        }
        struct raw_entry *kept = raw_table_add(table, add_context(table, raw), old->ip,
                                               (struct words){old->chain, old->chain_length});
        kept->weight = old->weight;
        kept->samples = old->samples;
    }
}

// With memcmp, or with ==, which the compiler joins into wide loads, this would stall on what was
// only just stored in pieces.
static inline bool same_context(const struct raw_context *a, const struct raw_context *b) {
    return !(((uintptr_t)a->layout ^ (uintptr_t)b->layout) | (a->jit_time ^ b->jit_time) |
             (a->cgroup ^ b->cgroup) | (a->time ^ b->time) | (a->event ^ b->event) |
             (a->comm ^ b->comm) | (a->pid ^ b->pid) | (a->tid ^ b->tid) | (a->cpu ^ b->cpu) |
             (a->cpumode ^ b->cpumode) | (a->depth_limit ^ b->depth_limit) |
             (a->has_id_zero ^ b->has_id_zero) | (a->kernel_thread ^ b->kernel_thread));
}

static inline uint32_t context_id(struct collector *collector, const struct raw_context *context,
                                  uint32_t tid) {
    struct recent_context *recent =
        &collector->recent[(tid * 16 + context->event * 4 + context->cpumode) % RECENT_CONTEXTS];
    if (!recent->id_plus_one || !same_context(&recent->context, context)) {
        recent->context = *context;
        recent->id_plus_one = add_context(&collector->table, &recent->context) + 1;
    }
    return recent->id_plus_one - 1;
}

static uint64_t time_slice(const struct collector *collector, uint64_t time) {
    uint64_t elapsed = max_u64(time, collector->start_time) - collector->start_time;
    return elapsed - elapsed % collector->replay->selection->time_slice_ns;
}

static inline void count(struct collector *collector, uint32_t context, uint64_t ip,
                         struct words chain, uint64_t weight) {
    struct raw_entry *entry = raw_table_add(&collector->table, context, ip, chain);
    entry->weight += weight;
    entry->samples++;
}

// The sampled address matters only where it tells who tid 0 is.
static void count_branches(struct collector *collector, uint32_t context,
                           const struct sample *sample) {
    for (size_t i = 0; i < sample->branches.count / BRANCH_WORDS; i++) {
        uint64_t key[BRANCH_WORDS];
        uint64_t weight = collector->needs & NEED_BLOCKS ? weigh_block(sample->branches, i, key)
                                                         : weigh_branch(sample->branches, i, key);
        if (weight)
            count(collector, context, sample->origin.tid ? 0 : sample->ip,
                  (struct words){key, BRANCH_WORDS}, weight);
    }
}

// Makes room for the sample, and returns the number of its context.
static inline __attribute__((always_inline)) uint32_t read_sample(struct collector *collector,
                                                                  const struct sample *sample,
                                                                  name_id event,
                                                                  struct raw_stack *result) {
    unsigned needs = collector->needs;
    const struct record_origin *origin = &sample->origin;
    const struct task *task =
        task_cache_find(&collector->tasks, &collector->replay->history, origin);
    struct raw_stack stack = {task->layout, task->jit_time, needs & NEED_LEAF ? sample->ip : 0};
    if (needs & NEED_CALLERS || !origin->tid || (needs & NEED_LEAF && !sample->ip))
        stack = raw_stack_of_sample(sample, task->layout, task->jit_time, collector->unwinder);
    size_t branch_words = needs & NEED_BRANCH_STACK ? sample->branches.count : 0;
    if (!raw_table_has_room(&collector->table, 2 + branch_words,
                            CONTEXT_WORDS + stack.chain.count + branch_words))
        make_room(collector);
    struct raw_context context = {
        .layout = needs & NEED_LEAF ? task->layout : nullptr,
        .jit_time = needs & NEED_LEAF ? task->jit_time : 0,
        .cgroup = needs & NEED_CGROUP || !origin->tid ? sample->cgroup : 0,
        .time = needs & NEED_TIME ? time_slice(collector, origin->time) : 0,
        .event = event,
        .comm = needs & NEED_COMM ? task->comm : 0,
        .pid = needs & NEED_PID ? origin->pid : 0,
        .tid = needs & NEED_TID ? origin->tid : 0,
        .cpu = needs & NEED_CPU ? origin->cpu : 0,
        .cpumode = sample->cpumode,
        .depth_limit = stack.depth_limit,
        .has_id_zero = !origin->tid,
        .kernel_thread = needs & NEED_THREAD_KIND && thread_is_kernels(task->thread),
    };
    result->ip = stack.ip;
    result->chain = stack.chain;
    return context_id(collector, &context, origin->tid);
}

struct raw_entry *collector_find(struct collector *collector, const struct sample *sample) {
    struct raw_stack stack;
    uint32_t context = read_sample(collector, sample, NAME_NONE, &stack);
    return raw_table_add(&collector->table, context, stack.ip, stack.chain);
}

void collector_add(void *argument, const struct sample *sample, name_id event, uint64_t weight) {
    struct collector *collector = argument;
    struct raw_stack stack;
    uint32_t context = read_sample(collector, sample, event, &stack);
    if (collector->needs & NEED_BRANCH_STACK)
        count_branches(collector, context, sample);
    else
        count(collector, context, stack.ip, stack.chain, weight);
}
