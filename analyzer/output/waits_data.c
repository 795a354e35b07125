#include "analyzer/hist/folded.h"
#include "analyzer/output/waits_rows.h"

static const struct column columns[] = {
    {"start_ns", nullptr, COLUMN_COUNT},
    {"wait_ns", nullptr, COLUMN_COUNT},
    {"tid", nullptr, COLUMN_ID},
    {"comm", nullptr, COLUMN_TEXT},
    {"state", nullptr, COLUMN_TEXT},
    {"stack", nullptr, COLUMN_TEXT},
    {"waker", nullptr, COLUMN_TEXT},
    {"waker_stack", nullptr, COLUMN_TEXT},
    {"waker_tid", nullptr, COLUMN_ID},
    {"start", nullptr, COLUMN_TEXT},
    {"offset_ns", nullptr, COLUMN_COUNT},
    {"pid", nullptr, COLUMN_ID},
    {"cpu", nullptr, COLUMN_ID},
    {"cgroup", nullptr, COLUMN_TEXT},
    {"container", nullptr, COLUMN_TEXT},
    {"pod", nullptr, COLUMN_TEXT},
    {"syscall", nullptr, COLUMN_TEXT},
    {"runnable_ns", nullptr, COLUMN_COUNT},
    {"throttled_ns", nullptr, COLUMN_COUNT},
    {"seen", nullptr, COLUMN_TEXT},
};

void format_trace_time(const struct replay *replay, uint64_t time,
                       char text[WALL_CLOCK_TEXT_SIZE]) {
    uint64_t epoch_ns;
    *text = 0;
    if (replay_wall_clock(replay, time, &epoch_ns))
        format_wall_clock(epoch_ns, text);
}

// From its root, as in a folded line.
static void add_stack_cell(struct table *table, const struct waits_layout *layout,
                           struct frame_list stack) {
    const struct catalog *catalog = layout->replay->catalog;
    CLEANUP(buffer_deinit) struct buffer text = {};
    stack = shape_stack(layout->shaper, 0, stack);
    for (size_t i = stack.depth; i--;) {
        append_folded_name(&text,
                           catalog_name(catalog, catalog_frame(catalog, stack.frames[i])->symbol));
        buffer_append_string(&text, i ? ";" : "");
    }
    table_text(table, buffer_string(&text));
}

static void add_id_cell(struct table *table, uint32_t id) {
    if (id == NO_ID)
        table_blank(table);
    else
        table_number(table, id);
}

static const char *how_much_was_seen(const struct long_wait *wait) {
    if (wait->start_unseen)
        return wait->end_unseen ? "middle" : "end";
    return wait->end_unseen ? "start" : "whole";
}

static void add_row(struct table *table, const struct waits_layout *layout,
                    const struct long_wait *wait) {
    const struct catalog *catalog = layout->replay->catalog;
    uint64_t epoch_ns;
    bool has_wall_clock = replay_wall_clock(layout->replay, wait->span.from, &epoch_ns);
    char start[WALL_CLOCK_TEXT_SIZE];
    format_trace_time(layout->replay, wait->span.from, start);
    table_number(table, has_wall_clock ? epoch_ns : wait->span.from);
    table_number(table, long_wait_length(wait));
    table_number(table, wait->task.tid);
    table_text(table, catalog_name(catalog, wait->task.comm));
    table_text(table, state_name(wait->state));
    add_stack_cell(table, layout, stack_of_wait(layout, wait));
    table_text(table, catalog_name(catalog, wait->waker));
    if (wait->waker_stack)
        add_stack_cell(table, layout, stack_of_waker(layout, wait));
    else
        table_blank(table);
    add_id_cell(table, wait->waker_tid);
    table_text(table, start);
    table_number(table, wait->task.time);
    table_number(table, wait->task.pid);
    add_id_cell(table, wait->task.cpu);
    table_text(table, catalog_name(catalog, wait->task.cgroup));
    table_text(table, catalog_name(catalog, wait->task.container));
    table_text(table, catalog_name(catalog, wait->task.pod));
    table_text(table,
               catalog_name(catalog, name_syscall(layout->anatomy, stack_of_wait(layout, wait))));
    table_number(table, wait->ns[STATE_RUNNABLE]);
    table_number(table, wait->ns[STATE_THROTTLED]);
    table_text(table, how_much_was_seen(wait));
}

void write_waits_data(struct output *output, enum format format,
                      const struct waits_layout *layout) {
    AUTO_VECTOR long_wait_vector all = {};
    for (size_t class = 0; class < WAIT_CLASS_COUNT; class++) {
        if (class == WAIT_PARTIAL)
            vector_sort(&all, compare_long_waits);
        vector_for_each (wait, &layout->waits->lists[class])
            vector_push(&all, *wait);
    }
    all.count = min_u64(all.count, layout->most);
    struct table *table = table_begin(output, format, (struct table_style){});
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    vector_for_each (wait, &all)
        add_row(table, layout, wait);
    table_end(table);
}
