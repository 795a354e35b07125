// All that cganalyze's command line can ask for.
#pragma once

#include "analyzer/annotate/ipc.h"
#include "analyzer/hist/frame_filter.h"
#include "analyzer/hist/graph_options.h"
#include "analyzer/hist/hist.h"
#include "analyzer/output/output.h"
#include "analyzer/waits/shaper.h"
#include "analyzer/waits/wait_filter.h"

struct settings {
    const struct view *view;
    VECTOR(const char *) traces;
    const char *output_path;
    enum format format;

    struct selection selection;
    struct task_filter tasks;
    struct frame_filter frames;
    struct wait_filter waits;
    struct stack_shape shape;
    struct symbol_options symbols;

    enum weighed weighed;
    struct sort_keys keys; // Empty for the view's own.
    bool children;
    struct graph_options graph;
    struct threshold percent_limit;
    bool relative;
    bool hierarchy;
    bool normalize;
    bool per_cpu;
    bool idle;
    bool inlines;
    bool shows_samples;
    bool shows_weight;
    bool shows_pids;
    bool shows_ns;
    uint64_t max_stack;
    uint64_t interval_ns; // Of -I; 0 for the trace as a whole.
    uint64_t levels;      // Of the cgroup tree: one more than --depth, or 0 for all.
    bool branches;
    enum ipc_wish ipc;
    uint64_t top; // How many to show; 0 for the view's own choice.
    bool unfolded;
    string_vector source_dirs;
    uint64_t per_stack;
    bool histogram;

    uint64_t jobs;
    bool progress;
    bool quiet;
    bool no_pager;
};

void settings_init(struct settings *settings);
void settings_deinit(struct settings *settings);
