// What -g asks for.
#pragma once

#include "analyzer/hist/threshold.h"

enum graph_mode {
    GRAPH_NONE,
    GRAPH_FRACTAL,  // A tree, with each share of its parent.
    GRAPH_ABSOLUTE, // A tree, with each share of the whole.
    GRAPH_FLAT,     // Whole chains, a frame to a line.
    GRAPH_FOLDED,   // Whole chains, each on one line.
};

enum graph_order {
    ORDER_DEFAULT,
    ORDER_CALLER,
    ORDER_CALLEE,
};

enum graph_figure {
    FIGURE_PERCENT,
    FIGURE_WEIGHT,
    FIGURE_SAMPLES,
};

struct graph_options {
    enum graph_mode mode;
    struct threshold threshold;
    uint64_t most_branches; // Under one node; 0 for no limit.
    enum graph_order order;
    enum graph_figure figure;
    bool by_line; // Frames are told apart by source line, and not only by function.
};

#define DEFAULT_GRAPH_THRESHOLD ((struct threshold){ONE_PERCENT / 2})

static inline bool graph_is_flat(const struct graph_options *options) {
    return options->mode == GRAPH_FLAT || options->mode == GRAPH_FOLDED;
}

// The words of such a list; NULL past the last.
const char *graph_option_name(size_t index);
// Changes what the list names, such as "fractal,10,caller". NULL is a bare -g.
[[nodiscard]] struct error *graph_options_parse(const char *list, struct graph_options *options);
// Whether a word after -g is meant as its list, and not as a trace or a view.
bool reads_as_graph_options(const char *word);
