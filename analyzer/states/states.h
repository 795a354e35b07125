// The scheduler's state machine: one ordered pass turns switches and wakeups into what each thread
// and each CPU did, and tells an observer. docs/states.md says how each state is inferred.
//
//   thread   --running--|------blocked------|--runnable--|--running--     intervals
//                       out               wakeup         in
//                       |<------------- wait ----------->|
//   CPU      ---thread--|--idle--|--------another--------|--thread---     slices
//
// All is cut to states_span, and to the CPUs that the replay selects. So the intervals of a thread
// sum to its life in that span, and with whole CPUs the slices of each sum to the span. The
// intervals and waits of one thread come in time order, as do the slices of one CPU. Each is told
// once it is over, so there is no order between threads, or between CPUs.
#pragma once

#include "analyzer/replay/census.h"
#include "formats/sample.h"

enum thread_state {
    STATE_RUNNING,
    STATE_RUNNABLE,
    STATE_THROTTLED,
    STATE_BLOCKED,
    STATE_UNINTERRUPTIBLE, // Only where the trace tells it from STATE_BLOCKED.
    STATE_UNKNOWN,
    STATE_COUNT
};

// "running", "runnable", "throttled", "blocked", "uninterruptible" or "unknown".
const char *state_name(enum thread_state state);

enum actor_kind {
    ACTOR_UNKNOWN, // Records were lost, or the task was not recorded.
    ACTOR_THREAD,
    ACTOR_OUTSIDER, // A task outside the recorder's PID namespace. Its pid and tid are 0.
    ACTOR_IDLE,
    ACTOR_INTERRUPT, // Only as a waker.
};

// One use of a tid, or whatever else can hold a CPU or end a wait. Its name and cgroup are those of
// the time that a callback is about, so an observer copies what it keeps.
struct actor {
    uint32_t number; // Counts from 0 without gaps, and is the same for any number of workers.
    enum actor_kind kind;
    uint32_t pid;
    uint32_t tid;
    name_id comm;
    bool kernel_thread;
    uint64_t cgroup;             // 0 if unknown.
    const struct thread *thread; // NULL if no sideband mentions it.
};

struct interval {
    const struct actor *actor;
    enum thread_state state;
    struct time_span span; // Never empty.
    uint32_t cpu;          // That it ran on, waited for, or else last left. May be NO_ID.
    bool maybe_throttled;  // It is runnable, but its quota may have been the reason.
    bool sampled;          // It is running, and ends at a sample of `observer.sampled_events`.
    uint32_t stack;        // Of that sample.
};

#define NO_PREV_STATE UINT32_MAX

// All the time that a thread is off the CPU at one go. It is told after its intervals.
struct wait {
    const struct actor *actor;
    struct time_span whole;    // From switch-out to switch-in, whatever --time says.
    struct time_span span;     // The part inside states_span; never empty.
    uint64_t ns[STATE_COUNT];  // They sum to `span`.
    uint32_t cpu;              // That it left, or else that it came to. May be NO_ID.
    bool switched_out;         // It began with a switch-out, not with the trace, a birth or a gap.
    bool switched_in;          // It ended with a switch-in.
    bool began_before;         // It began before the recording, where `whole` then begins.
    bool outlasts;             // It ended after the recording, where `whole` then ends.
    bool voluntary;            // It began asleep.
    uint32_t prev_state;       // As sched_switch gave it, or NO_PREV_STATE.
    uint32_t stack;            // At the switch-out; 0 for none.
    const struct fact *found;  // What /proc said, for a wait whose switch-out was not recorded.
    uint64_t woken_at;         // 0 if no wakeup was recorded.
    const struct actor *waker; // NULL if no wakeup was recorded.
    uint32_t waker_stack;
};

// One holder's turn on a CPU. A move to another cgroup splits it.
struct slice {
    const struct actor *holder;
    uint32_t cpu;          // NO_ID in a trace that names no CPUs.
    struct time_span span; // Empty only if it still has a switch to tell.
    bool migrated;         // It began inside states_span, and its holder last ran on another CPU.
    bool switched;         // It ended with a context switch, inside states_span.
    bool preempted;        // That switch left the holder runnable.
    bool cgroup_switched;  // That switch went to another cgroup.
};

#define MAX_COUNTERS 32

// What the counters gained up to a switch. One that crosses an edge of states_span is prorated.
struct counter_gains {
    const struct actor *owner; // ACTOR_UNKNOWN if they cover more than one holder.
    uint32_t cpu;
    struct time_span span;
    bool multiplexed;       // They were off the PMU for a part of the time. Values are not scaled.
    uint64_t counted_ns;    // For how much of `span` they counted.
    const uint64_t *values; // One for each of `states_coverage.counters`.
};

// Every function is optional, and what nobody asks for is not decoded. Pointers last for the call.
struct observer {
    void *argument;
    // These are called one at a time, though not always on the same thread.
    void (*interval)(void *argument, const struct interval *interval);
    void (*wait)(void *argument, const struct wait *wait);
    void (*slice)(void *argument, const struct slice *slice);
    void (*counters)(void *argument, const struct counter_gains *gains);
    // Called on the workers, side by side, for switch-outs and wakeups that have an address or a
    // chain. The sample is whole: it has its tail, its CPU and its deferred frames. 0 is no stack.
    uint32_t (*identify_stack)(void *argument, unsigned worker, const struct sample *sample);
    bool skips_waker_stacks;
    bool skips_throttle_marks; // For one that need not tell throttled from runnable.
    bool names_wakers; // Also those outside the target, as far as they were ever woken themselves.
    // By event, not 0 for those whose samples split running intervals, and get stacks. May be NULL.
    const u32_vector *sampled_events;
    bool follows_outsiders; // They have intervals and waits too, from when they are first seen.
    // Another that shares the pass, and is told only of intervals and slices. May be NULL.
    const struct observer *rider;
};

// What a trace's events can tell, known without reading its records.
struct states_coverage {
    bool switches;      // Without them observe_states fails.
    bool whole_cpus;    // Whoever held a recorded CPU is known, the idle task included.
    bool misses_cpus;   // A thread may have run on a CPU that was not recorded.
    bool unsure_idle;   // Only hints tell the idle task from those outside the PID namespace.
    bool switch_stacks; // Switch-outs have stacks.
    bool sleep_kinds;   // STATE_UNINTERRUPTIBLE is told apart.
    bool wakeups;       // Without them, the delay after a wakeup counts as blocked.
    bool all_wakeups;   // Also those that come from outside the target.
    bool cgroups;
    bool cgroup_switches;      // By their own event, or by the cgroups of both sides of a switch.
    bool counters_at_switches; // Otherwise only FACT_COUNTER gives their values.
    uint32_t counter_count;
    uint32_t counters[MAX_COUNTERS]; // Indexes of events.
};

struct states_coverage states_coverage(const struct replay *replay);
// From Start to Stop, as far as --time leaves it.
struct time_span states_span(struct replay *replay);

// Starts `census` if it succeeds. The error for a trace without switches says what to record.
[[nodiscard]] struct error *observe_states(struct replay *replay, const struct observer *observer,
                                           struct census *census);
