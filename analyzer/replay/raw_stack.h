// A stack as a sample has it: run-time addresses, which mean something only in their address space.
#pragma once

#include "analyzer/replay/layout.h"
#include "analyzer/unwind/unwind.h"

struct raw_stack {
    const struct layout *layout;
    uint64_t jit_time;
    uint64_t ip;        // 0 if only the chain tells.
    struct words chain; // With the kernel's markers. It may repeat `ip`.
    uint16_t cpumode;
    uint16_t depth_limit; // Where the kernel stops a chain; 0 if it did not make this one.
};

struct words unwind_in_layout(struct unwinder *unwinder, const struct sample *sample,
                              const struct layout *layout);

// The stack of a sample whose tail is decoded. `unwinder` unwinds its stack copy, if it has one,
// and the result is then valid until the unwinder's next use.
static inline struct raw_stack raw_stack_of_sample(const struct sample *sample,
                                                   const struct layout *layout, uint64_t jit_time,
                                                   struct unwinder *unwinder) {
    struct words chain = sample->registers.count && unwinder
                             ? unwind_in_layout(unwinder, sample, layout)
                             : (struct words){sample->chain.items, sample->chain.count};
    uint16_t depth_limit =
        chain.items == sample->chain.items ? event_depth_limit(sample->origin.event) : 0;
    return (struct raw_stack){layout, jit_time, sample->ip, chain, sample->cpumode, depth_limit};
}
