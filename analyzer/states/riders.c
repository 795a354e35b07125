#include "analyzer/states/riders.h"

static bool follows(const struct observer *observer, const struct actor *actor) {
    return actor->kind != ACTOR_OUTSIDER || observer->follows_outsiders;
}

static void tell_interval(void *first, const struct interval *interval) {
    for (const struct observer *observer = first; observer; observer = observer->rider)
        if (observer->interval && follows(observer, interval->actor))
            observer->interval(observer->argument, interval);
}

static void tell_slice(void *first, const struct slice *slice) {
    for (const struct observer *observer = first; observer; observer = observer->rider)
        if (observer->slice)
            observer->slice(observer->argument, slice);
}

static void tell_wait(void *argument, const struct wait *wait) {
    const struct observer *first = argument;
    if (follows(first, wait->actor))
        first->wait(first->argument, wait);
}

static void tell_counters(void *argument, const struct counter_gains *gains) {
    const struct observer *first = argument;
    first->counters(first->argument, gains);
}

static uint32_t identify_stack(void *argument, unsigned worker, const struct sample *sample) {
    const struct observer *first = argument;
    return sample->origin.tid || first->follows_outsiders
               ? first->identify_stack(first->argument, worker, sample)
               : 0;
}

struct observer observer_with_riders(const struct observer *first) {
    struct observer all = *first;
    if (!first->rider)
        return all;
    all.argument = (void *)first;
    all.interval = tell_interval;
    all.slice = tell_slice;
    all.wait = first->wait ? tell_wait : nullptr;
    all.counters = first->counters ? tell_counters : nullptr;
    all.identify_stack = first->identify_stack ? identify_stack : nullptr;
    for (const struct observer *rider = first->rider; rider; rider = rider->rider)
        all.follows_outsiders |= rider->follows_outsiders;
    return all;
}
