// Writes .cgz traces of hosts that are not at hand, with contents that are known exactly. Add all
// events first. Records of one CPU go in the order they are added.
#pragma once

#include "formats/facts.h"
#include "formats/sample.h"
#include "formats/sideband.h"

#define WORDS(...)                                                                                 \
    ((struct words){(const packed_u64 *)(const uint64_t[]){__VA_ARGS__},                           \
                    sizeof((const uint64_t[]){__VA_ARGS__}) / 8})

struct synthetic;

// Fields that the event's attr lacks are left out.
struct synthetic_sample {
    uint32_t event;
    uint32_t cpu;
    uint64_t time;
    uint32_t pid;
    uint32_t tid; // 0 means the same as pid.
    uint64_t ip;  // In the kernel if its top bit is set.
    uint64_t period;
    struct words counters; // As the read format lays them out.
    struct words chain;
    struct span raw;
    struct words branches;
    struct words registers;
    struct span stack;
    uint64_t cgroup;
};

struct synthetic *synthetic_create(const char *path);
// Writes out all that was added, and says that every ring is complete up to `time`.
void synthetic_flush(struct synthetic *trace, uint64_t time);
// Closes the file and frees the writer.
void synthetic_finish(struct synthetic *trace);

// Returns its index; its id is one more. Adds IDENTIFIER, TID and TIME to the attr's fields.
uint32_t synthetic_event(struct synthetic *trace, const char *name, struct perf_event_attr attr,
                         uint32_t flags);
// A profiled cpu-clock with addresses, periods, call chains and cgroups.
uint32_t synthetic_clock(struct synthetic *trace);
void synthetic_add_id(struct synthetic *trace, uint32_t event, uint64_t id);
void synthetic_group(struct synthetic *trace, uint32_t leader, uint32_t member);

void synthetic_fact(struct synthetic *trace, struct fact fact);
void synthetic_property(struct synthetic *trace, const char *key, const char *value);
// Returns the blob's number.
uint64_t synthetic_blob(struct synthetic *trace, struct span contents);

void synthetic_sideband(struct synthetic *trace, struct sideband sideband);
void synthetic_comm(struct synthetic *trace, uint64_t time, uint32_t pid, uint32_t tid,
                    const char *name);
// Gives the process JIT code with these names, the first at SYNTHETIC_FUNCTION(0). NULL ends them.
#define SYNTHETIC_FUNCTION(index) (0x100010 + 0x100 * (uint64_t)(index))
void synthetic_functions(struct synthetic *trace, uint32_t pid, const char *const *names);

void synthetic_sample(struct synthetic *trace, struct synthetic_sample sample);
// Any other record of a sample ring, such as a switch. `origin` gives its CPU and its trailer.
void synthetic_record(struct synthetic *trace, uint32_t type, uint16_t misc, struct span body,
                      struct synthetic_sample origin);
