// The workers' half of the state machine: they boil the records of a chunk down to happenings. The
// kernel writes up to five records at one switch, and those that are adjacent become one happening.
#pragma once

#include "analyzer/replay/ordered.h"
#include "analyzer/states/roles.h"

enum happening_kind {
    HAPPENING_SWITCH,
    HAPPENING_SIGHTING,
    HAPPENING_WAKEUP,
    HAPPENING_LOSS,
};

enum happening_flag {
    // The parts of a switch:
    HAS_SAMPLE = 1 << 0,
    HAS_TRACEPOINT = 1 << 1, // `prev_state` and the global ids.
    HAS_READING = 1 << 2,
    HAS_OUT = 1 << 3,
    HAS_IN = 1 << 4,

    IS_PREEMPTED = 1 << 5,
    IS_CGROUP_SWITCH = 1 << 6,
    IS_THROTTLED = 1 << 7,
    IS_HANDOVER = 1 << 8, // A switch-in that completes the last switch-out of its CPU.
    IN_USER_MODE = 1 << 9,
    IN_INTERRUPT = 1 << 10,
    CGROUP_IS_HINT = 1 << 11, // It is that of a later sample, with no cgroup switch in between.
    IS_SAMPLED = 1 << 12,     // A sighting by one of `observer.sampled_events`.
};

struct task_ids {
    uint32_t pid;
    uint32_t tid;
    uint32_t global; // The id in the initial PID namespace, or NO_ID.
    name_id comm;    // Only where the sideband may not name it.
};

struct happening {
    uint16_t kind;
    uint16_t flags;
    uint32_t cpu;
    struct task_ids current; // Who runs, leaves or wakes.
    struct task_ids other;   // Who comes, or is woken.
    uint32_t stack;
    union {
        uint32_t prev_state;
        uint32_t event; // Of a wakeup.
    };
    union {
        uint64_t cgroup;
        uint64_t until; // The end of a loss that no LOST record reports.
    };
};

// Running totals. If counters are wanted, room for one follows each switch.
struct reading {
    uint64_t group; // The id of the leader's descriptor.
    uint64_t switches;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t values[];
};

static inline size_t reading_size(uint32_t counters) {
    return sizeof(struct reading) + counters * sizeof(uint64_t);
}

struct decoder;

// The arguments outlive the result. `finds_throttling` has stacks searched for IS_THROTTLED.
struct decoder *decoder_create(const struct replay *replay, const struct roles *roles,
                               const struct observer *observer, bool finds_throttling);
void decoder_destroy(struct decoder *decoder);

void decoder_read(struct decoder *decoder, size_t index, unsigned worker, struct batch *batch);
// Starts `census` with what all workers met.
void decoder_census(const struct decoder *decoder, struct census *census);
