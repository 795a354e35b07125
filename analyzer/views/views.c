#include "analyzer/views/views.h"

const struct view views[] = {
    {"report", "Where the time went, heaviest first", show_report,
     TABLE_FORMATS | 1u << FORMAT_FOLDED | 1u << FORMAT_HTML | 1u << FORMAT_PPROF |
         1u << FORMAT_TIMELINE,
     SIZE_MAX, .detail = report_detail},
    {"summary", "One screen: what is busy, what waits, and what to type next", show_summary,
     TABLE_FORMATS, 1, check_cgroups_settings},
    {"diff", "Two traces, entry by entry", show_diff, TABLE_FORMATS | 1u << FORMAT_FOLDED, 2,
     check_diff_settings},
    {"threads", "Where each thread's time went, and its run-queue delay", show_threads,
     TABLE_FORMATS, 1},
    {"waits", "The longest single waits, and who ended them", show_waits, TABLE_FORMATS, 1},
    {"cgroups", "CPU time, waits, switches and counters of each cgroup", show_cgroups,
     TABLE_FORMATS, 1, check_cgroups_settings},
    {"neighbours", "Who held the CPU while whom waited for it", show_neighbours, TABLE_FORMATS, 1,
     check_neighbours_settings},
    {"info", "The host, the events and the quality of a trace", show_info, TABLE_FORMATS, 1},
    {"script", "Every sample in time order, as perf script prints them", show_script,
     1u << FORMAT_TEXT, 1},
    {"annotate", "The hottest functions, by source line and instruction", show_annotate,
     TABLE_FORMATS, 1, .detail = annotate_detail},
    {"stat", "Event counts, as perf stat prints them", show_stat, TABLE_FORMATS, 1,
     check_stat_settings},
};

const size_t view_count = ARRAY_SIZE(views);
