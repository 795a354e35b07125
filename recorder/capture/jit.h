// Follows the perf maps and jitdump files in which JIT runtimes name their code, and stores what
// they gain. Used by one thread.
#pragma once

#include "recorder/capture/budget.h"
#include "recorder/output/journal.h"

struct jit_files {
    struct journal *journal;
    struct budget *budget;
    VECTOR(struct jit_file) list;
    uint32_t cut_pid;    // A process whose file exceeded the budget, or 0.
    struct map followed; // By role and pid: 1 while it is in the list, then 2.
};

void jit_files_deinit(struct jit_files *files);
// `record` maps generated code or a jitdump.
void jit_files_add(struct jit_files *files, const struct sideband *record);
void jit_files_poll(struct jit_files *files);
