// One page that needs nothing else: the script and style of page/, and sections of JSON for that
// script to read. page/data.d.ts describes them.
#pragma once

#include "analyzer/hist/code_stacks.h"
#include "analyzer/output/table.h"
#include "src/notes.h"

struct html_page {
    struct output *output;
    const struct catalog *catalog;
    struct interner *frames; // Numbered as they are first written.
    u32_vector numbers;      // By the catalog's frame: one more than that number, or 0.
};

struct html_profile {
    struct code_stacks stacks;
    bool weight_is_time;
    size_t level_count; // The first so many sort keys are levels of the graph.
    struct notes notes;
};

void html_begin(struct html_page *page, struct output *output, const struct catalog *catalog);
void html_end(struct html_page *page);

// A section that is an array of rows.
struct table *html_begin_table(struct html_page *page, const char *name,
                               const struct column *columns, size_t count);
void html_end_table(struct html_page *page, struct table *table);

void html_write_notes(struct html_page *page, const char *name, const struct notes *notes);
void html_write_profile(struct html_page *page, const struct html_profile *profile);
