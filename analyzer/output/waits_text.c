#include "analyzer/output/values.h"
#include "analyzer/output/waits_rows.h"
#include "src/escape.h"

#define DEFAULT_WIDTH 110
#define LABEL_WIDTH 22
#define DATE_LENGTH (sizeof "2030-01-31T" - 1)
#define TIME_LENGTH (sizeof "12:00:05.250000" - 1)
// The classes of mostly idle waits get this fraction of the rows.
#define IDLE_CLASS_SHARE 3

struct section {
    const struct waits_layout *layout;
    VECTOR(struct keyed) order; // For each row, its kind's longest wait and its own, as indexes.
    const struct long_wait *waits;
};

static void begin_detail(struct output *output, const char *label) {
    buffer_format(&output->text, "%*s  ", LABEL_WIDTH - 2, label);
}

// Innermost first, over as many lines as it takes.
static void write_frames(struct output *output, const struct catalog *catalog, const char *label,
                         struct frame_list stack) {
    size_t width = output->width ? output->width : DEFAULT_WIDTH;
    size_t column = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const char *name = catalog_name(catalog, catalog_frame(catalog, stack.frames[i])->symbol);
        size_t length = strlen(name) + strlen(" < ");
        if (column && column + length > width) {
            output_end_line(output);
            column = 0;
        }
        if (!column)
            begin_detail(output, i ? "" : label);
        buffer_append_string(&output->text, !i ? "" : column ? " < " : "< ");
        escape_for_terminal(&output->text, name);
        column = max_u64(column, LABEL_WIDTH) + length;
    }
    if (stack.depth)
        output_end_line(output);
}

// The program's side comes first: it tells why, and the kernel's only how.
static void write_stack(struct output *output, const struct waits_layout *layout, const char *label,
                        struct frame_list stack) {
    stack = shape_stack(layout->shaper, 0, stack);
    size_t kernel = count_kernel_frames(layout->anatomy, stack);
    struct frame_list user = {stack.frames + kernel, stack.depth - kernel};
    write_frames(output, layout->replay->catalog, label, user);
    write_frames(output, layout->replay->catalog, user.depth ? "kernel:" : label,
                 without_syscall_entry(layout->anatomy, (struct frame_list){stack.frames, kernel}));
}

static void write_split(struct output *output, const struct long_wait *wait) {
    CLEANUP(buffer_deinit) struct buffer parts = {};
    size_t count = 0;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (wait->ns[state] > long_wait_length(wait) / 100)
            buffer_format(&parts, "%s%s %s", count++ ? ", " : "",
                          readable_duration(wait->ns[state]).text, state_name(state));
    if (count < 2)
        return;
    begin_detail(output, "of which:");
    output_line(output, "%s", buffer_string(&parts));
}

static void follow_kind(void *argument, size_t row, struct output *output) {
    const struct section *section = argument;
    const struct waits_layout *layout = section->layout;
    uint64_t longest = section->order.items[row].key;
    if (row + 1 < section->order.count && section->order.items[row + 1].key == longest)
        return;
    const struct long_wait *wait = &section->waits[longest];
    const struct wait_kind *kind = &layout->waits->kinds.items[wait->kind];
    size_t shown = vector_count_up_to(&section->order, longest) -
                   (longest ? vector_count_up_to(&section->order, longest - 1) : 0);
    if (kind->count > shown) {
        begin_detail(output, "like these:");
        output_line(output, "%s waits in all, %s on average", grouped_number(kind->count).text,
                    readable_duration(kind->total_ns / kind->count).text);
    }
    write_split(output, wait);
    if (wait->stack)
        write_stack(output, layout, "waited in:", stack_of_wait(layout, wait));
    if (wait->waker_stack)
        write_stack(output, layout, "woken from:", stack_of_waker(layout, wait));
    if (row + 1 < section->order.count && wait->stack)
        output_end_line(output);
}

static void add_row(struct table *table, const struct waits_layout *layout,
                    const struct long_wait *wait) {
    const struct catalog *catalog = layout->replay->catalog;
    AUTO_FREE char *length =
        string_format("%s%s", wait->start_unseen || wait->end_unseen ? ">" : "",
                      readable_duration(long_wait_length(wait)).text);
    AUTO_FREE char *aligned = string_format("%8s", length);
    char start[WALL_CLOCK_TEXT_SIZE] = "";
    format_trace_time(layout->replay, wait->span.from, start);
    start[DATE_LENGTH + TIME_LENGTH] = 0;
    table_text(table, aligned);
    table_text(table, start + DATE_LENGTH);
    table_decimal(table, (double)wait->task.time / NS_PER_SECOND, 3);
    table_number(table, wait->task.tid);
    table_text(table, catalog_name(catalog, wait->task.comm));
    table_text(table, state_name(wait->state));
    table_text(table,
               catalog_name(catalog, name_syscall(layout->anatomy, stack_of_wait(layout, wait))));
    table_text(table, catalog_name(catalog, wait->waker));
}

static void write_section(struct output *output, const struct waits_layout *layout,
                          const struct long_wait *waits, size_t count) {
    struct section section = {layout, .waits = waits};
    CLEANUP(map_deinit) struct map longest_by_kind = {}; // The index, plus one.
    for (size_t i = 0; i < count; i++) {
        if (!map_get(&longest_by_kind, waits[i].kind))
            map_set(&longest_by_kind, waits[i].kind, i + 1);
        vector_push(&section.order,
                    (struct keyed){map_get(&longest_by_kind, waits[i].kind) - 1, i});
    }
    sort_keyed(section.order.items, count);
    const struct column columns[] = {
        {nullptr, "    Wait", COLUMN_TEXT},
        {nullptr, trace_fact(layout->replay->trace, FACT_WALL_CLOCK) ? "Start" : nullptr,
         COLUMN_TEXT},
        {nullptr, "Second", COLUMN_NUMBER},
        {nullptr, "Tid", COLUMN_ID},
        {nullptr, "Command", COLUMN_TEXT},
        {nullptr, "State", COLUMN_TEXT},
        {nullptr, "Syscall", COLUMN_TEXT},
        {nullptr, "Waker", COLUMN_TEXT},
    };
    struct table *table =
        table_begin(output, FORMAT_TEXT,
                    (struct table_style){
                        .commented_titles = true, .follow = follow_kind, .argument = &section});
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    vector_for_each (place, &section.order)
        add_row(table, layout, &waits[place->value]);
    table_end(table);
    vector_deinit(&section.order);
}

static void write_header(struct output *output, const struct waits_layout *layout) {
    struct time_span all = replay_span(layout->replay);
    struct time_span span = time_span_overlap(all, layout->window);
    char start[WALL_CLOCK_TEXT_SIZE];
    format_trace_time(layout->replay, span.from, start);
    output_line(output, "# %s: %s wait%s %s the %s%s%s", layout->replay->trace->path,
                grouped_number(layout->waits->count).text, layout->waits->count == 1 ? "" : "s",
                span.to - span.from < all.to - all.from ? "touching" : "in",
                readable_duration(span.to - span.from).text, *start ? " from " : " recorded",
                start);
}

void write_waits_text(struct output *output, const struct waits_layout *layout) {
    static const char *const titles[] = {
        [WAIT_CONTENDED] = "The longest waits",
        [WAIT_INTERRUPTED] = "The longest sleeps that an interrupt ended: a timer, or the network",
        [WAIT_PARTIAL] = "The longest waits whose start or end is not in the trace",
    };
    write_header(output, layout);
    size_t most = layout->most;
    for (size_t class = 0; class < WAIT_CLASS_COUNT; class++) {
        const long_wait_vector *list = &layout->waits->lists[class];
        if (!list->count)
            continue;
        output_end_line(output);
        output_line(output, "# %s", titles[class]);
        write_section(output, layout, list->items, min_u64(list->count, most));
        most = (layout->most + IDLE_CLASS_SHARE - 1) / IDLE_CLASS_SHARE;
    }
}
