// Stacks as a gzipped profile.proto, which pprof, Pyroscope and Parca read.
#pragma once

#include "analyzer/hist/code_stacks.h"
#include "analyzer/output/output.h"

struct pprof_header {
    const char *type; // Of the weight, such as "cpu".
    bool weight_is_time;
    uint64_t start_epoch_ns; // 0 if unknown.
    uint64_t duration_ns;
};

// Each sort key becomes a label.
void write_pprof(struct output *output, const struct pprof_header *header,
                 const struct code_stacks *stacks);
