// No record says that a thread was throttled, so this infers it for the time that one was runnable.
// A quota stalls its threads CPU by CPU, and releases them all at the end of a period:
//
//   CPU 0   --runs--|.......stalled.......|..waits its turn..|--runs--
//   CPU 1   ----runs----|.....stalled.....|--runs--
//                                      release
//
// cpu.stat sums the stalls. That sum is a budget, which places the release and is spent only once.
// Periods keep their phase, so a few clear releases tell when the others can be.
#pragma once

#include "analyzer/replay/replay.h"

// A cgroup's CPU quota, which also leads to those above it.
struct quota;

struct quotas {
    const struct history *history;
    VECTOR(struct quota *) list;
    struct map by_path;          // The index, plus one.
    struct map by_cgroup;        // The same for the innermost quota, and UINT64_MAX for none.
    bool marked;                 // Each throttled switch-out is marked by its stack.
    struct map stalled_unlisted; // The cgroups that have stalled without a known quota.
    struct time_span unlisted_stall;
};

void quotas_init(struct quotas *quotas, const struct replay *replay);
void quotas_deinit(struct quotas *quotas);
// NULL if neither the cgroup nor any above it has one.
struct quota *quotas_find(struct quotas *quotas, uint64_t cgroup);

// `number` is that of a seat: a small one for each CPU.
// `stalls` if the quota may be why the thread leaves.
void quota_switch_out(struct quota *quota, uint32_t number, uint64_t time, bool stalls);

// Where stacks mark the stalls, call it before that with the thread's turn.
void quota_note_turn(struct quota *quota, uint32_t number, struct time_span turn);

enum mark {
    MARK_UNAVAILABLE,
    MARK_ABSENT,
    MARK_PRESENT
};

struct runnable_wait {
    struct time_span span;
    uint32_t seat;
    enum mark mark;
    uint64_t idle_until; // The last time that its CPU clearly idled meanwhile, or 0.
    bool ends;           // With a switch-in.
};

struct verdict {
    // The stalls of its CPU, by their starts and until the next call. They may overlap, and reach
    // beyond the wait.
    const struct time_span *stalls;
    size_t count;
    bool undetermined; // The rest of the wait may have been throttled too.
};

// Call it for each wait of a thread under the quota, in the order of their ends.
struct verdict quota_judge(struct quota *innermost, const struct runnable_wait *wait);
// For a thread under no quota that the trace lists. `idle_tells` if little else could have kept it
// from its CPU while that idled.
struct verdict quotas_judge_unlisted(struct quotas *quotas, uint64_t cgroup,
                                     const struct runnable_wait *wait, bool idle_tells);
// For a thread that comes to a CPU, after its wait was judged.
void quota_switch_in(struct quota *quota, uint32_t number, uint64_t time);
