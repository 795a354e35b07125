// Picks stacks and rows by their frames. An empty list lets all pass.
#pragma once

#include <regex.h>

#include "analyzer/replay/stack.h"

typedef VECTOR(regex_t *) pattern_vector;

struct frame_filter {
    string_vector dsos; // These two pick the frames that make rows.
    string_vector symbols;
    pattern_vector focus;  // A stack needs a frame that matches one of these,
    pattern_vector ignore; // and must have none that matches one of these.
};

void frame_filter_deinit(struct frame_filter *filter);
// A POSIX extended regular expression.
[[nodiscard]] struct error *pattern_vector_add(pattern_vector *patterns, const char *text);
unsigned frame_filter_needs(const struct frame_filter *filter);

// One worker's use of a filter. It judges each frame once.
struct frame_judge {
    const struct frame_filter *filter;
    const struct catalog *catalog;
    VECTOR(uint8_t) verdicts;
};

void frame_judge_deinit(struct frame_judge *judge);
bool frame_judge_keeps_stack(struct frame_judge *judge, const frame_id *frames, size_t depth);
bool frame_judge_gives_row(struct frame_judge *judge, frame_id frame);
