#include "analyzer/output/html_accounts.h"

#include "analyzer/output/table.h"

#define MOST_VICTIMS 200
#define MOST_CULPRITS 5

void html_write_cgroups(struct html_page *page, const struct cgroup_accounts *accounts) {
    static const struct column columns[] = {
        {"label"},
        {"depth", .kind = COLUMN_COUNT},
        {"cpu", .kind = COLUMN_DURATION},
        {"runnable", .kind = COLUMN_DURATION},
        {"throttled", .kind = COLUMN_DURATION},
        {"switches", .kind = COLUMN_COUNT},
    };
    struct table *table = html_begin_table(page, "cgroups", columns, ARRAY_SIZE(columns));
    CLEANUP(buffer_deinit) struct buffer label = {};
    uint32_t top_depth = 0;
    vector_for_each (row, &accounts->rows) {
        top_depth = row->is_top ? row->group.depth : top_depth;
        label.size = 0;
        group_append_label(&label, page->catalog, &row->group, row->is_top);
        table_text(table, buffer_string(&label));
        table_number(table, row->group.depth - top_depth);
        table_number(table, row->figures[FIGURE_CPU_NS]);
        table_number(table, row->figures[FIGURE_RUNNABLE_NS]);
        table_number(table, row->figures[FIGURE_THROTTLED_NS]);
        table_number(table, row->figures[FIGURE_CONTEXT_SWITCHES]);
    }
    html_end_table(page, table);
}

void html_write_neighbours(struct html_page *page, const struct neighbours *neighbours) {
    static const struct column columns[] = {
        {"victim"},
        {"culprit"},
        {"rank", .kind = COLUMN_COUNT},
        {"wait", .kind = COLUMN_DURATION},
        {"victimWait", .kind = COLUMN_DURATION},
    };
    struct table *table = html_begin_table(page, "neighbours", columns, ARRAY_SIZE(columns));
    const struct blame *blame = &neighbours->blame;
    AUTO_VECTOR neighbour_row_vector rows = {};
    for (size_t i = 0; i < min_u64(blame->grievances.count, MOST_VICTIMS); i++) {
        blame_list_rows(blame, &blame->grievances.items[i], &rows);
        for (size_t rank = 0; rank < min_u64(rows.count, MOST_CULPRITS); rank++) {
            const struct neighbour_row *row = &rows.items[rank];
            table_text(table, catalog_name(page->catalog, row->victim_label));
            table_text(table, catalog_name(page->catalog, row->culprit_label));
            table_number(table, rank);
            table_number(table, row->wait_ns);
            table_number(table, row->victim_wait_ns);
        }
    }
    html_end_table(page, table);
}
