// Each thread's times, or the distribution of their run-queue delays, as a table.
#pragma once

#include "analyzer/hist/sort_keys.h"
#include "analyzer/output/output.h"
#include "analyzer/waits/thread_times.h"

struct threads_layout {
    const struct catalog *catalog;
    enum format format;
    bool by_interval;
    const struct sort_key *group; // Cgroup, container or pod, if the rows are sorted by one.
};

void write_threads_header(struct output *output, const char *path,
                          const struct all_thread_times *times);
void write_thread_rows(struct output *output, const struct threads_layout *layout,
                       const struct all_thread_times *times);
void write_delay_histograms(struct output *output, const struct threads_layout *layout,
                            const struct all_thread_times *times);
