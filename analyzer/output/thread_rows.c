#include "analyzer/output/thread_rows.h"

#include "analyzer/output/table.h"
#include "analyzer/output/values.h"

#define BAR_WIDTH 40

void write_threads_header(struct output *output, const char *path,
                          const struct all_thread_times *times) {
    struct time_span span = times->periods.span;
    output_line(output, "# %s: %s, %s thread%s", path, readable_duration(span.to - span.from).text,
                grouped_number(times->threads).text, times->threads == 1 ? "" : "s");
    if (times->delay.count)
        output_line(output, "# Run-queue delay: p50 %s, p99 %s, max %s, over %s turns on a CPU",
                    readable_duration(times->delay.p50_ns).text,
                    readable_duration(times->delay.p99_ns).text,
                    readable_duration(times->delay.longest_ns).text,
                    grouped_number(times->delay.count).text);
    output_line(output, "#");
}

static struct table *begin_table(struct output *output, const struct threads_layout *layout) {
    struct table *table =
        table_begin(output, layout->format, (struct table_style){.commented_titles = true});
    bool split = layout->by_interval;
    table_add_column(table, split ? "time" : nullptr, split ? "Time" : nullptr, COLUMN_NUMBER);
    return table;
}

static void add_time_cell(struct table *table, const struct threads_layout *layout, uint64_t ns) {
    table_decimal(table, (double)ns / NS_PER_SECOND, layout->format == FORMAT_TEXT ? 3 : 6);
}

static bool spans_cgroups(const struct all_thread_times *times) {
    vector_for_each (row, &times->rows)
        if (row->task.cgroup != times->rows.items[0].task.cgroup)
            return true;
    return false;
}

// Text leaves out the columns that would tell nothing.
static void add_thread_columns(struct table *table, const struct threads_layout *layout,
                               const struct all_thread_times *times) {
    const uint64_t *ns = times->totals.ns;
    const struct column columns[] = {
        {"pid", "Pid", COLUMN_ID},
        {"tid", "Tid", COLUMN_ID},
        {"comm", "Command", COLUMN_TEXT},
        {"cgroup", nullptr, COLUMN_TEXT},
        {"running_ns", "Running", COLUMN_DURATION},
        {"runnable_ns", "Runnable", COLUMN_DURATION},
        {"throttled_ns", ns[STATE_THROTTLED] ? "Throttled" : nullptr, COLUMN_DURATION},
        {"blocked_ns", "Blocked", COLUMN_DURATION},
        {nullptr, ns[STATE_UNINTERRUPTIBLE] ? "(in D)" : nullptr, COLUMN_DURATION},
        {"unknown_ns", ns[STATE_UNKNOWN] ? "Unknown" : nullptr, COLUMN_DURATION},
        {"uninterruptible_ns", nullptr, COLUMN_DURATION},
        {"voluntary_switches", "Voluntary", COLUMN_COUNT},
        {"involuntary_switches", "Preempted", COLUMN_COUNT},
        {"delay_p50_ns", "Delay p50", COLUMN_DURATION},
        {"delay_p99_ns", "p99", COLUMN_DURATION},
        {"delay_max_ns", "max", COLUMN_DURATION},
        {"container", nullptr, COLUMN_TEXT},
        {"pod", nullptr, COLUMN_TEXT},
        {nullptr,
         layout->group          ? layout->group->title
         : spans_cgroups(times) ? "Cgroup"
                                : nullptr,
         COLUMN_TEXT},
    };
    table_add_columns(table, columns, ARRAY_SIZE(columns));
}

static void add_thread_cells(struct table *table, const struct threads_layout *layout,
                             const struct thread_times *row) {
    const struct catalog *catalog = layout->catalog;
    const uint64_t *ns = row->totals.ns;
    table_number(table, row->task.pid);
    table_number(table, row->task.tid);
    table_text(table, catalog_name(catalog, row->task.comm));
    table_text(table, catalog_name(catalog, row->task.cgroup));
    const uint64_t figures[] = {
        ns[STATE_RUNNING],         ns[STATE_RUNNABLE],
        ns[STATE_THROTTLED],       ns[STATE_BLOCKED] + ns[STATE_UNINTERRUPTIBLE],
        ns[STATE_UNINTERRUPTIBLE], ns[STATE_UNKNOWN],
        ns[STATE_UNINTERRUPTIBLE], row->voluntary,
        row->involuntary};
    for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
        table_number(table, figures[i]);
    const uint64_t delays[] = {row->delay.p50_ns, row->delay.p99_ns, row->delay.longest_ns};
    for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
        if (row->delay.count)
            table_number(table, delays[i]);
        else
            table_blank(table);
    }
    table_text(table, catalog_name(catalog, row->task.container));
    table_text(table, catalog_name(catalog, row->task.pod));
    name_id group =
        layout->group ? (name_id)sort_key_value(layout->group, &row->task) : row->task.cgroup;
    table_text(table, catalog_name(catalog, group));
}

struct thread_listing {
    const struct threads_layout *layout;
    const struct thread_times *rows;
};

static void add_thread_rows(struct table *table, const void *argument, struct index_range range) {
    const struct thread_listing *listing = argument;
    for (size_t i = range.first; i < range.end; i++) {
        add_time_cell(table, listing->layout, listing->rows[i].task.time);
        add_thread_cells(table, listing->layout, &listing->rows[i]);
    }
}

void write_thread_rows(struct output *output, const struct threads_layout *layout,
                       const struct all_thread_times *times) {
    struct table *table = begin_table(output, layout);
    add_thread_columns(table, layout, times);
    table_add_rows(table, times->rows.count, add_thread_rows,
                   &(struct thread_listing){layout, times->rows.items});
    table_end(table);
}

// From its first bucket that holds a delay to its last.
static void add_histogram_rows(struct table *table, const struct threads_layout *layout,
                               const struct delay_histogram *histogram) {
    size_t first = DELAY_BUCKETS, last = 0;
    uint64_t fullest = 0;
    for (size_t i = 0; i < DELAY_BUCKETS; i++) {
        first = histogram->counts[i] ? min_u64(first, i) : first;
        last = histogram->counts[i] ? i : last;
        fullest = max_u64(fullest, histogram->counts[i]);
    }
    for (size_t i = first; fullest && i <= last; i++) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '*', (histogram->counts[i] * BAR_WIDTH + fullest - 1) / fullest);
        add_time_cell(table, layout, histogram->time);
        table_number(table, i ? NS_PER_US << i : 0);
        table_number(table, NS_PER_US << (i + 1));
        table_number(table, histogram->counts[i]);
        table_text(table, bar);
    }
}

void write_delay_histograms(struct output *output, const struct threads_layout *layout,
                            const struct all_thread_times *times) {
    static const struct column columns[] = {
        {"from_ns", "Delay from", COLUMN_DURATION},
        {"to_ns", "below", COLUMN_DURATION},
        {"count", "Count", COLUMN_COUNT},
        {nullptr, "Distribution", COLUMN_TEXT},
    };
    struct table *table = begin_table(output, layout);
    table_add_columns(table, columns, ARRAY_SIZE(columns));
    vector_for_each (histogram, &times->histograms)
        add_histogram_rows(table, layout, histogram);
    table_end(table);
}
