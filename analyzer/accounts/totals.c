#include "analyzer/accounts/totals.h"

static struct total_gain gain_between(const struct trace *trace, const struct fact *before,
                                      const struct fact *after) {
    uint32_t event = (uint32_t)after->counter.event;
    return (struct total_gain){
        event,
        (uint32_t)after->counter.cpu,
        {before->time, max_u64(before->time, after->time)},
        growth(before->counter.value, after->counter.value),
        growth(before->counter.enabled_ns, after->counter.enabled_ns),
        growth(before->counter.running_ns, after->counter.running_ns),
        !(trace->events.list.items[event].flags & (EVENT_CPU_WIDE | EVENT_CGROUP))};
}

static bool cut_to(struct total_gain *gain, struct time_span window) {
    uint64_t length = gain->span.to - gain->span.from;
    gain->span = time_span_overlap(gain->span, window);
    uint64_t kept = gain->span.to - gain->span.from;
    if (kept < length)
        gain->value = prorate(gain->value, kept, length);
    return kept;
}

void list_total_gains(struct replay *replay, total_gain_vector *gains) {
    const struct trace *trace = replay->trace;
    CLEANUP(map_deinit) struct map latest = {};
    for (size_t i = 0; i < trace->facts.count; i++) {
        const struct fact *fact = &trace->facts.items[i];
        if (fact->kind != FACT_COUNTER || fact->counter.event >= trace->events.list.count ||
            !replay_selects_cpu(replay, (uint32_t)fact->counter.cpu))
            continue;
        uint64_t key = pair_key((uint32_t)fact->counter.event, (uint32_t)fact->counter.cpu);
        uint64_t before = map_get(&latest, key);
        map_set(&latest, key, i + 1);
        if (!before)
            continue;
        struct total_gain gain = gain_between(trace, &trace->facts.items[before - 1], fact);
        if (!time_filter_is_set(&replay->selection->time) || cut_to(&gain, states_span(replay)))
            vector_push(gains, gain);
    }
}

bool totals_show_multiplexing(struct replay *replay) {
    AUTO_VECTOR total_gain_vector gains = {};
    list_total_gains(replay, &gains);
    vector_for_each (gain, &gains)
        if (!gain->on_tasks && gain->counted_ns < gain->enabled_ns)
            return true;
    return false;
}
