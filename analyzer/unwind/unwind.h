// Turns a sample's user registers and stack copy into a call chain, for x86-64 and aarch64 on
// either host. Call-frame information is read once per (file, address), into a rule that all
// processes and workers share.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "formats/sample.h"

// In a call chain: frames are missing here. It is last, unless frames further out are known.
#define CONTEXT_TRUNCATED ((uint64_t)-4000)

// Shared by all workers. Make it after all mappings were added; the arguments outlive it.
struct unwind_rules *unwind_rules_create(struct binaries *binaries, const struct trace *trace);
void unwind_rules_destroy(struct unwind_rules *rules);

// One for each worker. Destroy it before the rules.
struct unwinder *unwinder_create(struct unwind_rules *rules);
void unwinder_destroy(struct unwinder *unwinder);

// What a process had mapped at one time. The binary is NULL where nothing is. Equal `layout`
// pointers give equal answers for as long as the unwinder lives.
struct address_space_view {
    const void *layout;
    struct placement (*find)(const void *layout, uint64_t address);
};

// For a sample with its tail decoded that has user registers. Returns a whole call chain in the
// kernel's form, valid until the next call: the recorded kernel part, PERF_CONTEXT_USER, the exact
// pc, and return addresses. PERF_CONTEXT_USER comes again before any other exact pc, and
// CONTEXT_TRUNCATED ends a stack that is cut. What cannot be unwound keeps its recorded chain.
// Without a stack copy, that chain gains the caller that only the link register holds.
struct words unwind_sample(struct unwinder *unwinder, const struct sample *sample,
                           struct address_space_view space);

// The size of stack copy to advise for the stacks that were cut, in bytes, once the unwinders are
// destroyed. 0 if a larger copy is not what they lack.
uint32_t unwind_advised_copy_size(const struct unwind_rules *rules);

// Whether it is the C library's caller of main or of a thread's function, where a chain of frame
// pointers usually ends. In a stripped library these have no names, and `name` is NULL.
bool function_starts_thread(const char *name, const char *file);
