// What this kernel can do and lets us do, found by trying.
#pragma once

#include "formats/kernel_abi.h"
#include "src/error.h"

struct abilities {
    int paranoid; // The value of kernel.perf_event_paranoid.
    bool kernel;  // Events may count and sample in the kernel.
    bool cpus;    // They may be opened on whole CPUs, and so on cgroups.
    bool cgroups;
    bool kernel_symbols;
    bool lost_counts;
    uint64_t highest_frequency;
};

// Fails if there are no perf events for us at all.
[[nodiscard]] struct error *abilities_init(struct abilities *abilities, uint32_t online_cpu);

// An event that does nothing and is disabled, with what all events of a recording share.
struct perf_event_attr blank_attr(const struct abilities *abilities);
int open_event(const struct perf_event_attr *attr, int pid, uint32_t cpu, int leader,
               unsigned long flags);
// Says what errno means after open_event, and what to do.
NEW_ERROR struct error *explain_refusal(const struct abilities *abilities, const char *name,
                                        const struct perf_event_attr *attr);
