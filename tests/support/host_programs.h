// The code of a simulated host: a kernel and some programs, with their symbols stored in the trace.
#pragma once

#include "tests/support/synthetic.h"

#define LONGEST_HOST_CHAIN 48

enum host_activity {
    HOST_WORKS,
    HOST_SLEEPS,
    HOST_IS_PREEMPTED,
    HOST_WAKES,
};

struct host_programs {
    uint32_t count;
    uint32_t functions; // In each program, and in the kernel.
    uint32_t stacks;    // That each program works in.
};

// Stores the symbols, and maps the kernel.
void host_programs_store(const struct host_programs *programs, struct synthetic *trace);
// Each process runs one program, at an address of its own.
void host_programs_map(const struct host_programs *programs, struct synthetic *trace, uint32_t pid);
// Fills `words` with a call chain, which `choice` picks. Process 0 is the idle task.
struct words host_programs_chain(const struct host_programs *programs, uint32_t pid,
                                 enum host_activity activity, uint64_t choice,
                                 uint64_t words[LONGEST_HOST_CHAIN]);
