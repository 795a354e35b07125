// Adds up time by context and stack number, in bounded memory, and hands the sums to a sink as
// frames. It is for one thread at a time, which the sink knows as worker 0.
#pragma once

#include "analyzer/replay/raw_table.h"
#include "analyzer/replay/task_filter.h"
#include "analyzer/waits/anatomy.h"
#include "analyzer/waits/stack_store.h"

enum stack_origin {
    FROM_SAMPLE,
    FROM_SWITCH,
    FROM_PROC,
    ORIGIN_COUNT
};

// A stack's context in short. What the question does not need is 0.
struct time_key {
    uint32_t task; // From time_table_add_task.
    name_id state;
    uint32_t cpu;
    name_id waker;
    uint64_t time;
};

struct time_table {
    const struct stack_store *stacks; // NULL if no frame is needed.
    const struct task_filter *tasks;
    struct stack_sink sink;
    struct anatomy anatomy;
    struct interner *contexts;
    struct raw_table sums;
    // Of what was handed over and passes the filter:
    uint64_t all_ns;
    uint64_t callerless_ns; // Waits whose stacks do not reach beyond the C library.
};

void time_table_init(struct time_table *table, const struct stack_store *stacks,
                     const struct task_filter *tasks, const struct catalog *catalog,
                     struct stack_sink sink);
void time_table_deinit(struct time_table *table);

// A number other than 0 for the parts of a context that a key does not have itself.
uint32_t time_table_add_task(struct time_table *table, const struct stack_context *context);
const struct stack_context *time_table_task(const struct time_table *table, uint32_t task);
// Hands over all that is still held.
void time_table_flush(struct time_table *table);

// More may be added to the result until the table's next use.
static inline struct raw_entry *time_table_add(struct time_table *table, struct time_key key,
                                               uint32_t stack, enum stack_origin origin,
                                               struct amount amount) {
    uint64_t rest[] = {pair_key(key.cpu, key.waker), key.time};
    struct words chain = {rest, rest[0] | rest[1] ? ARRAY_SIZE(rest) : 0};
    if (!raw_table_has_room(&table->sums, 1, chain.count))
        time_table_flush(table);
    struct raw_entry *entry = raw_table_add(
        &table->sums, key.task, pair_key(stack, key.state * ORIGIN_COUNT + origin), chain);
    entry->weight += amount.weight;
    entry->samples += amount.samples;
    return entry;
}
