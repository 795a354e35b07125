#include "analyzer/waits/time_table.h"

void time_table_init(struct time_table *table, const struct stack_store *stacks,
                     const struct task_filter *tasks, const struct catalog *catalog,
                     struct stack_sink sink) {
    *table = (struct time_table){stacks, tasks, sink, {catalog}, interner_create(0)};
    raw_table_init(&table->sums, false);
}

void time_table_deinit(struct time_table *table) {
    anatomy_deinit(&table->anatomy);
    interner_destroy(table->contexts);
    raw_table_deinit(&table->sums);
}

uint32_t time_table_add_task(struct time_table *table, const struct stack_context *context) {
    return intern(table->contexts, context, sizeof *context, nullptr) + 1;
}

const struct stack_context *time_table_task(const struct time_table *table, uint32_t task) {
    return (const struct stack_context *)interned_key(table->contexts, task - 1).bytes;
}

static struct stack_context context_of(const struct time_table *table,
                                       const struct raw_entry *entry) {
    struct stack_context context = *time_table_task(table, entry->context);
    context.state = (uint32_t)entry->ip / ORIGIN_COUNT;
    if (entry->chain_length) {
        context.cpu = (uint32_t)(entry->chain[0] >> 32);
        context.waker = (name_id)entry->chain[0];
        context.time = entry->chain[1];
    }
    return context;
}

void time_table_flush(struct time_table *table) {
    for (const struct raw_entry *entry = nullptr; (entry = raw_table_next(&table->sums, entry));) {
        struct stack_context context = context_of(table, entry);
        enum stack_origin origin = (uint32_t)entry->ip % ORIGIN_COUNT;
        struct frame_list list = {&(frame_id){FRAME_UNKNOWN}, 1};
        if (table->stacks)
            list = stack_store_frames(table->stacks, (uint32_t)(entry->ip >> 32));
        if (origin != FROM_SAMPLE)
            list = without_switching(&table->anatomy, list);
        if (task_filter_passes(table->tasks, table->anatomy.catalog, &context)) {
            table->all_ns += entry->weight;
            if (origin == FROM_SWITCH && ends_in_c_library(&table->anatomy, list))
                table->callerless_ns += entry->weight;
        }
        table->sink.add(table->sink.argument, 0,
                        &(struct weighted_stack){
                            &context, list.frames, list.depth, {entry->weight, entry->samples}});
    }
    raw_table_clear(&table->sums);
}
