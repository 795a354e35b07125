// The serial half of the state machine, shared by the files that make it up: switches.c follows who
// holds each CPU, slices.c tells it, waits.c divides the time off it, and readings.c charges the
// counters.
#pragma once

#include "analyzer/states/gaps.h"
#include "analyzer/states/quotas.h"
#include "analyzer/states/roster.h"

// Idling for this long beside a runnable thread is more than the delay of a wakeup.
#define CLEAR_IDLE_NS NS_PER_MS

// What the samples of a switch have told ahead of its switch-out.
struct departure {
    uint16_t flags;
    uint32_t prev_state;
    uint32_t stack;
};

// A turn on a CPU whose counters no switch has read.
struct unread_turn {
    struct actor holder;
    struct time_span span;
};

// A CPU. In a trace that names none, each thread has a lane of its own.
struct lane {
    uint32_t cpu;
    uint32_t number;
    bool selected;
    struct member *holder; // NULL while unknown.
    uint64_t since;
    uint64_t told_until;      // Its running intervals, which samples may have split.
    uint64_t last_seen;       // When a record last showed the holder.
    uint64_t cgroup_seen;     // When one last showed its cgroup; 0 if none has in this slice.
    uint64_t nameless_cgroup; // That of a holder which stands for many tasks.
    bool migrated;
    struct departure departure;
    struct task_ids next;        // As the last sched_switch named it.
    struct member *dying;        // Preempted here on its way out; it may come back without an id.
    bool after_idle;             // So a holder with id 0 is another task.
    struct time_span clear_idle; // The latest.
    uint64_t losses_seen;
    bool has_ended; // A switch or a loss has come after the end of the recording.

    uint64_t switches;
    uint64_t read_switches; // Their number at the last reading of the counters.
    uint64_t read_at;
    uint64_t read_sums[MAX_COUNTERS];
    bool multiplexed;
    VECTOR(struct unread_turn) unread;

    // Where cgroup switches are derived, a slice is told only once the next is known.
    bool has_previous;
    struct slice previous;
    struct actor previous_holder;
};

struct machine {
    struct replay *replay;
    const struct observer *observer;
    struct roles roles;
    struct time_span recording;
    struct time_span span;
    struct roster roster;
    struct quotas quotas;
    bool ids_differ;     // Global ids are not those of the records.
    uint64_t first_seen; // The time of the first happening.
    bool saw_every_cpu;  // Known only at the end.
    gap_vector gaps;
    uint64_t losses; // Those on an unknown CPU.

    VECTOR(struct lane *) lanes;
    VECTOR(struct lane *) lanes_by_cpu;
    struct map lanes_by_tid;

    bool reads_counters;
    struct buffer totals;       // The last reading of each counter group.
    struct map totals_by_group; // Its offset, plus one.
};

static inline bool machine_counts(const struct machine *machine, uint64_t time) {
    return time_span_holds(machine->span, time) ||
           (time == machine->span.to && time == machine->recording.to);
}

static inline const struct actor *lane_holder(struct machine *machine, const struct lane *lane) {
    struct member *holder = lane->holder ? lane->holder : machine->roster.unknown;
    if (holder == machine->roster.unknown || holder == machine->roster.outsider)
        holder->actor.cgroup = lane->nameless_cgroup;
    return &holder->actor;
}

static inline struct quota *machine_quota(struct machine *machine, struct member *member) {
    if (member->quota_cgroup != member->actor.cgroup) {
        member->quota_cgroup = member->actor.cgroup;
        member->quota = quotas_find(&machine->quotas, member->actor.cgroup);
    }
    return member->quota;
}

// switches.c
struct lane *machine_cpu_lane(struct machine *machine, uint32_t cpu);
void machine_take_switch(struct machine *machine, const struct happening *happening, uint64_t time);
void machine_take_sighting(struct machine *machine, const struct happening *happening,
                           uint64_t time);
void machine_take_loss(struct machine *machine, const struct happening *happening, uint64_t time);
// For what follows the end of the recording.
void machine_take_afterword(struct machine *machine, const struct happening *happening);
void machine_close_lane(struct machine *machine, struct lane *lane);

// slices.c
// Tells the slice up to `time`, and its holder's interval. `flags` are those of the switch, if any.
void machine_end_slice(struct machine *machine, struct lane *lane, uint64_t time, unsigned flags);
// Tells the holder's interval up to a sample, and leaves its slice open.
void machine_tell_sample(struct machine *machine, struct lane *lane, uint64_t time, uint32_t stack);
void machine_flush_slices(const struct machine *machine, struct lane *lane);

// waits.c
void machine_take_wakeup(struct machine *machine, const struct happening *happening, uint64_t time);
// Tells the wait up to `time`. `arrival` is NULL unless it ends with a switch-in.
void machine_end_wait(struct machine *machine, struct member *member, uint64_t time,
                      const struct lane *arrival);

// readings.c
void machine_take_reading(struct machine *machine, struct lane *lane, const struct reading *reading,
                          uint64_t time);
void machine_note_unread(struct lane *lane, const struct actor *holder, struct time_span span);
// Tells what the totals at the end have beyond all readings.
void machine_tell_remainders(struct machine *machine);
