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

// The stack of a sample whose tail is decoded. `unwinder` unwinds its stack copy, if it has one,
// and the result is then valid until the unwinder's next use.
struct raw_stack raw_stack_of_sample(const struct sample *sample, const struct layout *layout,
                                     uint64_t jit_time, struct unwinder *unwinder);
