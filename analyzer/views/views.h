// The views of cganalyze. Each builds its result, opens the output, and has it written.
#pragma once

#include "analyzer/views/analysis.h"

#define TABLE_FORMATS (1u << FORMAT_TEXT | 1u << FORMAT_CSV | 1u << FORMAT_JSON)

typedef struct error *view_function(struct analysis *analysis);

struct view {
    const char *name;
    const char *summary;
    view_function *show;
    unsigned formats; // A bit for each enum format.
    size_t most_traces;
    // Refuses what the view cannot do, before any trace is opened. May be NULL.
    struct error *(*check)(const struct settings *settings);
    // How much of each sample it reads. NULL for all of it.
    enum sample_detail (*detail)(const struct settings *settings);
};

// The first is the default.
extern const struct view views[];
extern const size_t view_count;

view_function show_report;
view_function show_html; // These two are formats of the report.
view_function show_pprof;
view_function show_summary;
view_function show_diff;
view_function show_info;
view_function show_threads;
view_function show_waits;
view_function show_cgroups;
view_function show_neighbours;
view_function show_stat;
view_function show_script;
view_function show_annotate;

enum sample_detail report_detail(const struct settings *settings);
enum sample_detail annotate_detail(const struct settings *settings);

[[nodiscard]] struct error *check_wait_settings(const struct settings *settings);
[[nodiscard]] struct error *check_diff_settings(const struct settings *settings);
[[nodiscard]] struct error *check_cgroups_settings(const struct settings *settings);
[[nodiscard]] struct error *check_neighbours_settings(const struct settings *settings);
[[nodiscard]] struct error *check_stat_settings(const struct settings *settings);

// A format of the report that has no hist behind it.
view_function show_timeline;
[[nodiscard]] struct error *check_timeline_settings(const struct settings *settings);
