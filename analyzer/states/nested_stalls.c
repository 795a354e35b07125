// A thread is held up while any quota above it is, so this joins what each of them finds.
#include "analyzer/states/stalls.h"

static struct time_span longest_claim(struct quota *quota, const struct runnable_wait *wait) {
    struct time_span longest = {};
    if (wait->mark == MARK_ABSENT || (wait->mark == MARK_PRESENT && !wait->ends))
        return longest;
    for (; quota; quota = quota->outer) {
        struct time_span claim = stalls_claim(quota, wait);
        if (length_of(claim) > length_of(longest))
            longest = claim;
    }
    return longest;
}

// The threads that wait on the other CPUs are no sign of a stall before then either.
static void explain_until(struct quota *quota, uint64_t time) {
    if (time <= quota->explained_until)
        return;
    quota->explained_until = time;
    vector_for_each (seat, &quota->seats)
        if (seat->stalled_since && seat->stalled_since < time)
            set_stall(quota, seat, 0);
}

// A short stall fits into another quota's long one by chance, and would be missed where it belongs.
static struct verdict judge_beside(const struct quota *innermost, struct quota *quota,
                                   const struct runnable_wait *wait, struct time_span longest) {
    // Then a thread of another cgroup was marked meanwhile, and the stall may well be that one's.
    if (wait->mark == MARK_PRESENT && quota->last_stall != innermost->last_stall)
        return stalls_judge(quota, wait);
    struct time_span own = longest.to ? stalls_claim(quota, wait) : longest;
    if (own.to >= longest.to || own.from + LONGEST_STALLED_TURN_NS < longest.from)
        return stalls_judge(quota, wait);
    if (wait->mark == MARK_PRESENT)
        set_stall(quota, seat_of(quota, wait->seat), 0);
    else
        explain_until(quota, longest.to);
    return (struct verdict){};
}

static void join(struct quota *innermost, struct verdict verdict) {
    for (size_t i = 0; i < verdict.count; i++)
        vector_push(&innermost->joined, verdict.stalls[i]);
}

// A mark is proof of a stall, even where its budget went to another wait.
static void honour_mark(struct quota *innermost, struct time_span wait) {
    vector_for_each (stall, &innermost->joined)
        if (stall->from <= wait.from)
            return;
    uint64_t ns = 0;
    for (struct quota *quota = innermost; quota; quota = quota->outer) {
        struct budget budget = budget_find(quota, wait);
        ns = max_u64(ns, budget_stall_of_a_seat(&budget, quota));
    }
    vector_push(&innermost->joined, (struct time_span){wait.from, wait.from + ns});
}

static int compare_starts(const void *left, const void *right) {
    return compare_u64(((const struct time_span *)left)->from,
                       ((const struct time_span *)right)->from);
}

struct verdict quota_judge(struct quota *innermost, const struct runnable_wait *wait) {
    if (!innermost->is_nested)
        return stalls_judge(innermost, wait);
    struct time_span longest = longest_claim(innermost, wait);
    bool undetermined = false;
    innermost->joined.count = 0;
    for (struct quota *quota = innermost; quota; quota = quota->outer) {
        struct verdict verdict = judge_beside(innermost, quota, wait, longest);
        undetermined |= verdict.undetermined;
        join(innermost, verdict);
        join(innermost, stalls_since(seat_of(quota, wait->seat), wait->span.from));
    }
    if (wait->mark == MARK_PRESENT)
        honour_mark(innermost, wait->span);
    vector_sort(&innermost->joined, compare_starts);
    return (struct verdict){innermost->joined.items, innermost->joined.count, undetermined};
}
