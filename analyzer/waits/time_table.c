#include "analyzer/waits/time_table.h"

_Static_assert(sizeof(struct stack_context) % 8 == 0, "a raw entry keeps it where its chain goes");

void time_table_init(struct time_table *table, const struct stack_store *stacks,
                     const struct task_filter *tasks, const struct catalog *catalog,
                     struct stack_sink sink) {
    *table = (struct time_table){stacks, tasks, sink, {catalog}};
    raw_table_init(&table->sums, true);
}

void time_table_deinit(struct time_table *table) {
    anatomy_deinit(&table->anatomy);
    raw_table_deinit(&table->sums);
}

struct raw_entry *time_table_add(struct time_table *table, const struct stack_context *context,
                                 uint32_t stack, enum stack_origin origin, struct amount amount) {
    struct words key = {(const packed_u64 *)context, sizeof *context / 8};
    if (!raw_table_has_room(&table->sums, 1, key.count))
        time_table_flush(table);
    struct raw_entry *entry = raw_table_add(&table->sums, stack, origin, key);
    entry->weight += amount.weight;
    entry->samples += amount.samples;
    return entry;
}

void time_table_flush(struct time_table *table) {
    for (const struct raw_entry *entry = NULL; (entry = raw_table_next(&table->sums, entry));) {
        struct stack_context context;
        memcpy(&context, entry->chain, sizeof context);
        struct frame_list list = {&(frame_id){FRAME_UNKNOWN}, 1};
        if (table->stacks)
            list = stack_store_frames(table->stacks, entry->context);
        if (entry->ip != FROM_SAMPLE)
            list = without_switching(&table->anatomy, list);
        if (task_filter_passes(table->tasks, table->anatomy.catalog, &context)) {
            table->all_ns += entry->weight;
            if (entry->ip == FROM_SWITCH && ends_in_c_library(&table->anatomy, list))
                table->callerless_ns += entry->weight;
        }
        table->sink.add(table->sink.argument, 0,
                        &(struct weighted_stack){
                            &context, list.frames, list.depth, {entry->weight, entry->samples}});
    }
    raw_table_clear(&table->sums);
}
