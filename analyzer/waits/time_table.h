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
};

struct time_table {
    const struct stack_store *stacks; // NULL if no frame is needed.
    const struct task_filter *tasks;
    struct stack_sink sink;
    struct anatomy anatomy;
    struct raw_table sums;
    // Of what was handed over and passes the filter:
    uint64_t all_ns;
    uint64_t callerless_ns; // Waits whose stacks do not reach beyond the C library.
};

void time_table_init(struct time_table *table, const struct stack_store *stacks,
                     const struct task_filter *tasks, const struct catalog *catalog,
                     struct stack_sink sink);
void time_table_deinit(struct time_table *table);

// More may be added to the result until the table's next use.
struct raw_entry *time_table_add(struct time_table *table, const struct stack_context *context,
                                 uint32_t stack, enum stack_origin origin, struct amount amount);
// Hands over all that is still held.
void time_table_flush(struct time_table *table);
