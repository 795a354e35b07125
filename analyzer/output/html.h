// One page that needs nothing else: the script and style of page/, and sections of JSON for that
// script to read. page/data.d.ts describes them.
#pragma once

#include "analyzer/hist/code_stacks.h"
#include "analyzer/output/output.h"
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
    bool has_states; // Its last sort key is the state, which is no level of the graph.
    struct notes notes;
};

void html_begin(struct html_page *page, struct output *output, const struct catalog *catalog);
void html_end(struct html_page *page);

// Between these two goes one JSON value, such as a table. A name may be used more than once.
void html_begin_section(struct html_page *page, const char *name);
void html_end_section(struct html_page *page);

void html_write_notes(struct html_page *page, const struct notes *notes);
void html_write_profile(struct html_page *page, const struct html_profile *profile);
