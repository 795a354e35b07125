// Finds the stalls in a runnable wait, as quotas.h describes.
#include "analyzer/states/stalls.h"

#define KEPT_STALLS 64
// The phase is known only roughly, and errs on the late side.
#define PHASE_ERRORS_IN_PERIOD 16

static uint64_t period_at(const struct quota *quota, uint64_t time) {
    return timeline_at(&quota->periods, time, &ALL_TIME);
}

void quota_switch_out(struct quota *quota, uint32_t number, uint64_t time, bool stalls) {
    for (; quota; quota = quota->outer) {
        struct seat *seat = seat_of(quota, number);
        seat->left_at = time;
        if (stalls && !seat->stalled_since)
            set_stall(quota, seat, time);
        if (stalls)
            quota->last_stall = time;
    }
}

void quota_switch_in(struct quota *quota, uint32_t number, uint64_t time) {
    for (; quota; quota = quota->outer) {
        struct seat *seat = seat_of(quota, number);
        set_stall(quota, seat, 0);
        struct time_span absence = {min_u64(seat->left_at, time), time};
        if (length_of(absence) >= length_of(seat->absence) ||
            time - seat->absence.to >= period_at(quota, time) / 2)
            seat->absence = absence;
    }
}

static void add_stall(struct seat *seat, struct time_span stall) {
    if (seat->stalls.count)
        stall.from = max_u64(stall.from, vector_last(&seat->stalls)->to);
    if (stall.from >= stall.to)
        return;
    if (seat->stalls.count == 2 * KEPT_STALLS) {
        memcpy(seat->stalls.items, seat->stalls.items + KEPT_STALLS, KEPT_STALLS * sizeof stall);
        seat->stalls.count = KEPT_STALLS;
    }
    vector_push(&seat->stalls, stall);
}

// The first end of a period after this time, or 0 if their phase is not known yet.
static uint64_t next_period(const struct quota *quota, uint64_t after) {
    uint64_t period = period_at(quota, after);
    if (!quota->phase || !period)
        return 0;
    return after < quota->phase ? quota->phase - (quota->phase - after - 1) / period * period
                                : after + period - (after - quota->phase) % period;
}

// For a span that surely holds a release, and ends as a thread comes back. That may have had to
// wait its turn, so the promptest of the recent returns tell better. A single one may be chance.
static uint64_t learn_phase(struct quota *quota, struct time_span span) {
    uint64_t period = period_at(quota, span.from), greatest = 0, lateness = 0;
    for (size_t i = 0; period && i < min_u64(quota->return_count, KEPT_RETURNS); i++) {
        uint64_t late = (span.to - quota->returns[i]) % period;
        if (late < min_u64(period / 2, growth(span.from, span.to))) {
            lateness = max_u64(lateness, min_u64(late, greatest));
            greatest = max_u64(greatest, late);
        }
    }
    quota->returns[quota->return_count++ % KEPT_RETURNS] = span.to;
    return quota->phase = span.to - lateness;
}

// Ends the stalls of all CPUs, at the time between `earliest` and `latest` that uses up the budget.
static void release(struct quota *quota, const struct budget *budget, uint64_t earliest,
                    uint64_t latest, bool marked) {
    uint64_t time = latest;
    uint64_t stalled_ns = growth(quota->stall_starts, quota->stalled_seats * latest);
    if (budget->known && quota->stalled_seats && stalled_ns > budget->sum.unspent_ns)
        time -= min_u64((stalled_ns - budget->sum.unspent_ns) / quota->stalled_seats,
                        growth(earliest, latest));
    quota->release = time;
    quota->released_seats = quota->stalled_seats;
    vector_for_each (seat, &quota->seats) {
        if (seat->stalled_since && seat->stalled_since < time) {
            budget_spend(budget, time - seat->stalled_since);
            seat->paid_release = time;
            if (marked)
                add_stall(seat, (struct time_span){seat->stalled_since, time});
            set_stall(quota, seat, 0);
        }
    }
}

// Whether the latest release ended this stall. One that is a period old left its CPU in debt.
static bool was_released(const struct quota *quota, struct time_span span) {
    return quota->release > span.from && span.to - quota->release < period_at(quota, span.from);
}

static struct verdict stalled_alone(struct quota *quota, uint64_t from, uint64_t to) {
    quota->alone = (struct time_span){from, to};
    return (struct verdict){&quota->alone, 1};
}

static struct verdict judge_marked(struct quota *quota, const struct runnable_wait *wait) {
    struct time_span span = wait->span;
    if (was_released(quota, span))
        return stalled_alone(quota, span.from, quota->release);
    if (!wait->ends)
        return stalled_alone(quota, span.from, span.to);
    struct budget budget = budget_find(quota, span);
    if (budget.sum.unspent_ns || !budget.known) {
        uint64_t earliest = max_u64(quota->last_stall, wait->idle_until);
        release(quota, &budget, earliest, learn_phase(quota, (struct time_span){earliest, span.to}),
                true);
    } else {
        set_stall(quota, seat_of(quota, wait->seat), 0);
    }
    return stalled_alone(quota, span.from, quota->release);
}

struct verdict stalls_since(const struct seat *seat, uint64_t time) {
    size_t over = vector_count_up_to(&seat->stalls, time);
    over -= over && seat->stalls.items[over - 1].to > time;
    size_t count = seat->stalls.count - over;
    return (struct verdict){count ? seat->stalls.items + over : nullptr, count};
}

// A thread that has yet to stop itself is held up all the same, once another has on its CPU.
static struct verdict judge_bystander(struct quota *quota, const struct runnable_wait *wait) {
    struct seat *seat = seat_of(quota, wait->seat);
    if (!seat->stalled_since)
        return stalls_since(seat, wait->span.from);
    uint64_t end = next_period(quota, seat->stalled_since);
    if (!end)
        return (struct verdict){.undetermined = true};
    struct budget budget = budget_find(quota, (struct time_span){seat->stalled_since, end});
    return budget.sum.ns || !budget.known ? stalled_alone(quota, seat->stalled_since, end)
                                          : (struct verdict){};
}

// For a gap in which none of the quota's threads had the CPU: the latest time at which a release
// can have ended it, or 0 if none fits.
static uint64_t find_release(struct quota *quota, const struct budget *budget,
                             const struct runnable_wait *wait, struct time_span gap) {
    uint64_t period = period_at(quota, gap.from);
    if (wait->idle_until > gap.from) {
        if (!budget->sum.ns && !(period && !(budget->known && wait->ends)))
            return 0;
        return wait->ends ? learn_phase(quota, (struct time_span){wait->idle_until, gap.to})
                          : gap.to;
    }
    if (!period || !wait->ends || !budget->sum.unspent_ns)
        return 0;
    uint64_t stalled_ns = growth(quota->stall_starts, quota->stalled_seats * gap.to);
    // Another quota makes long gaps too, so among nested ones a gap must fit better.
    bool fits = quota->is_nested ? budget_fitting_stall(budget, stalled_ns)
                                 : stalled_ns >= budget_usual_stall(budget) / 2;
    if (fits && gap.to - quota->release >= period / 2)
        return learn_phase(quota, gap);
    uint64_t end = next_period(quota, gap.from);
    return end <= gap.to && growth(quota->release, end) >= period / 2 ? end : 0;
}

// For a gap that no release was found for.
static bool may_hold_release(const struct quota *quota, const struct budget *budget,
                             const struct runnable_wait *wait, struct time_span gap) {
    uint64_t period = period_at(quota, gap.from);
    if (!period)
        return false;
    // cpu.stat counts a stall only once it is over.
    if (!quota->readings.count ||
        (!wait->ends && quota->release && gap.to - quota->release < 2 * period))
        return true;
    // Among nested quotas, the stall may have been placed in the wrong one of two such gaps.
    uint64_t usual_ns = quota->is_nested ? budget_stall_of_a_seat(budget, quota) : 0;
    if (usual_ns > length_of(gap) / 2 && stall_fits(usual_ns, length_of(gap)))
        return true;
    if (!quota->phase)
        return budget->sum.unspent_ns;
    return budget->sum.ns &&
           next_period(quota, gap.from) <= gap.to + period / PHASE_ERRORS_IN_PERIOD;
}

// For a gap that lasts long after its release. Another quota may have held on.
static bool may_have_gone_on(const struct quota *quota, struct time_span gap) {
    return quota->is_nested && growth(quota->release, gap.to) > period_at(quota, gap.from) / 8;
}

// The part of a wait in which none of the quota's threads had the CPU, and when the last one left.
static struct time_span find_gap(const struct seat *seat, const struct runnable_wait *wait,
                                 uint64_t *left_at) {
    struct time_span gap = {min_u64(max_u64(wait->span.from, seat->left_at), wait->span.to),
                            wait->span.to};
    *left_at = seat->left_at;
    // Threads that came later may have run first.
    struct time_span earlier = time_span_overlap(seat->absence, wait->span);
    if (length_of(earlier) > length_of(gap) &&
        (!seat->stalls.count || vector_last(&seat->stalls)->to <= seat->absence.from)) {
        gap = earlier;
        *left_at = seat->absence.from;
    } else if (seat->stalled_since) {
        gap.from = min_u64(gap.from, *left_at);
    }
    return gap;
}

static struct verdict judge_unmarked(struct quota *quota, const struct runnable_wait *wait) {
    struct seat *seat = seat_of(quota, wait->seat);
    uint64_t left_at;
    struct time_span gap = find_gap(seat, wait, &left_at);
    struct budget budget = budget_find(quota, gap);
    bool released = was_released(quota, gap);
    if (released && seat->paid_release != quota->release) {
        budget_spend(&budget, quota->release - gap.from);
        seat->paid_release = quota->release;
    } else if (!released && gap.from < gap.to) {
        uint64_t stalled_since = seat->stalled_since;
        set_stall(quota, seat, gap.from);
        uint64_t latest = find_release(quota, &budget, wait, gap);
        released = latest;
        budget.known &= wait->ends;
        if (released)
            release(quota, &budget, max_u64(gap.from, wait->idle_until), latest, false);
        else
            set_stall(quota, seat, stalled_since);
    }
    if (released)
        add_stall(seat, (struct time_span){left_at, quota->release});
    struct verdict verdict = stalls_since(seat, wait->span.from);
    verdict.undetermined =
        released ? may_have_gone_on(quota, gap) : may_hold_release(quota, &budget, wait, gap);
    return verdict;
}

// A mark does not say which of nested quotas made it, so each has a stall pending. This is called
// once that would be over, and keeps it only if the quota's own cpu.stat has it.
static void settle_pending(struct quota *quota, uint32_t number, uint64_t time) {
    struct time_span gap = {seat_of(quota, number)->stalled_since, time};
    struct budget budget = budget_find(quota, gap);
    if (budget.known) {
        budget.sum.unspent_ns =
            budget_fitting_stall(&budget, growth(quota->stall_starts, quota->stalled_seats * time));
        if (!budget.sum.unspent_ns || time - quota->release < period_at(quota, time) / 2) {
            set_stall(quota, seat_of(quota, number), 0);
            return;
        }
    }
    release(quota, &budget, gap.from, time, true);
    quota->phase = quota->release;
}

void quota_note_turn(struct quota *quota, uint32_t number, struct time_span turn) {
    for (; quota && quota->is_nested && length_of(turn) > LONGEST_STALLED_TURN_NS;
         quota = quota->outer) {
        uint64_t since = seat_of(quota, number)->stalled_since;
        if (since && since <= turn.from)
            settle_pending(quota, number, turn.from);
    }
}

// A pending stall is believed only if cpu.stat has one as long.
static struct verdict judge_pending(struct quota *quota, const struct runnable_wait *wait) {
    uint64_t since = seat_of(quota, wait->seat)->stalled_since;
    if (!since)
        return (struct verdict){};
    if (wait->mark == MARK_PRESENT && since <= wait->span.from) {
        if (!wait->ends)
            return stalled_alone(quota, since, wait->span.to);
        settle_pending(quota, wait->seat, wait->span.to);
        return (struct verdict){};
    }
    struct verdict verdict = judge_bystander(quota, wait);
    if (!verdict.count)
        return verdict;
    struct budget budget = budget_find(quota, *verdict.stalls);
    uint64_t most_ns = budget.sum.ns + period_at(quota, since) / PHASE_ERRORS_IN_PERIOD;
    return budget.known && length_of(*verdict.stalls) > most_ns ? (struct verdict){} : verdict;
}

struct time_span stalls_claim(struct quota *quota, const struct runnable_wait *wait) {
    const struct seat *seat = seat_of(quota, wait->seat);
    bool is_unmarked = wait->mark == MARK_UNAVAILABLE;
    struct time_span gap = wait->span;
    if (is_unmarked)
        gap = find_gap(seat, wait, &(uint64_t){});
    else if (seat->stalled_since)
        gap.from = seat->stalled_since;
    if (was_released(quota, gap))
        return (struct time_span){gap.from, quota->release};
    if (!is_unmarked && !seat->stalled_since)
        return (struct time_span){};
    struct budget budget = budget_find(quota, gap);
    uint64_t seats = max_u64(1, quota->stalled_seats);
    return (struct time_span){
        gap.from, gap.from + budget_fitting_stall(&budget, seats * length_of(gap)) / seats};
}

struct verdict stalls_judge(struct quota *quota, const struct runnable_wait *wait) {
    if (wait->mark == MARK_UNAVAILABLE)
        return judge_unmarked(quota, wait);
    if (quota->is_nested)
        return judge_pending(quota, wait);
    return wait->mark == MARK_PRESENT ? judge_marked(quota, wait) : judge_bystander(quota, wait);
}

struct verdict quotas_judge_unlisted(struct quotas *quotas, uint64_t cgroup,
                                     const struct runnable_wait *wait, bool idle_tells) {
    if (wait->mark == MARK_ABSENT)
        return (struct verdict){};
    bool stalled = wait->idle_until && (idle_tells || wait->mark == MARK_PRESENT);
    if (stalled)
        map_set(&quotas->stalled_unlisted, cgroup, true);
    quotas->unlisted_stall = (struct time_span){wait->span.from, wait->idle_until};
    return (struct verdict){&quotas->unlisted_stall, stalled,
                            wait->mark == MARK_PRESENT ||
                                map_get(&quotas->stalled_unlisted, cgroup)};
}
