// How the CPU fared with the branches of a hist entry.
#pragma once

#include "analyzer/hist/hist.h"

struct predictions {
    uint64_t judged; // Some CPUs do not tell, and others not for every branch.
    uint64_t missed;
};

// The hist keeps the paths of branches.
struct predictions count_predictions(const struct hist *hist, const struct hist_entry *entry);
