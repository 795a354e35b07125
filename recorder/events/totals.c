#include "recorder/events/totals.h"

#include <unistd.h>

#include "formats/sample.h"
#include "src/clock.h"

#define LARGEST_READ_WORDS 128

static struct span read_totals(const struct descriptor *descriptor, uint64_t *words) {
    ssize_t size = read(descriptor->fd, words, LARGEST_READ_WORDS * sizeof *words);
    return (struct span){(const uint8_t *)words, size > 0 ? (size_t)size : 0};
}

// Members are read with their leader, at one instant.
static bool is_read_as_counter(const struct event_table *events, const struct event *event) {
    if (event->flags & EVENT_PROFILED || event->leader != event_index(events, event))
        return false;
    return !event_writes_records(event) || event->attr.read_format & PERF_FORMAT_GROUP ||
           event_is_software(event, SOFTWARE_CGROUP_SWITCHES);
}

void store_counter_totals(const struct descriptors *descriptors, struct journal *journal) {
    const struct event_table *events = &descriptors->plan->events;
    size_t count = descriptors->drain->cpu_count * events->list.count;
    AUTO_FREE struct fact *totals = allocate_zeroed(count, sizeof *totals);
    uint64_t time = now_ns();
    vector_for_each (descriptor, &descriptors->list) {
        const struct event *read_one = &events->list.items[descriptor->event];
        if (!is_read_as_counter(events, read_one))
            continue;
        uint64_t words[LARGEST_READ_WORDS];
        struct counter_reader reader;
        counter_reader_init(&reader, read_one->attr.read_format, read_totals(descriptor, words));
        for (struct counter_value counter; counter_reader_next(&reader, &counter);) {
            const struct event *event = counter.id ? event_by_id(events, counter.id) : nullptr;
            if (!event)
                continue;
            uint32_t index = event_index(events, event);
            struct fact *total = &totals[descriptor->place * events->list.count + index];
            total->kind = FACT_COUNTER;
            total->time = time;
            total->counter.event = index;
            total->counter.cpu = descriptors->plan->target->online_cpus.items[descriptor->place];
            total->counter.value += counter.value;
            total->counter.enabled_ns += reader.enabled_ns;
            total->counter.running_ns += reader.running_ns;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (totals[i].kind)
            journal_fact(journal, &totals[i]);
}

static uint64_t read_lost(const struct descriptor *descriptor, uint64_t format) {
    uint64_t words[LARGEST_READ_WORDS];
    size_t size = read_totals(descriptor, words).size;
    // It follows the leader's value and id, the times, and a group's count of members.
    uint64_t extras =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    size_t place = 2 + (size_t)__builtin_popcountll(format & extras);
    return format & READ_FORMAT_LOST && size > place * sizeof *words ? words[place] : 0;
}

void report_last_losses(const struct descriptors *descriptors, uint64_t time) {
    struct drain *drain = descriptors->drain;
    AUTO_FREE uint64_t *lost = allocate_zeroed(2 * drain->cpu_count, sizeof *lost);
    vector_for_each (descriptor, &descriptors->list) {
        const struct event *event = &descriptors->plan->events.list.items[descriptor->event];
        if (event_writes_records(event))
            lost[drain_stream(drain, descriptor->place, event_writes_sideband(event)) -
                 drain->streams] += read_lost(descriptor, event->attr.read_format);
    }
    for (size_t i = 0; i < 2 * drain->cpu_count; i++) {
        struct stream *stream = &drain->streams[i];
        // Before Linux 6.0 nothing counts them, but the gap must still be marked.
        if (!descriptors->plan->abilities.lost_counts)
            lost[i] = stream->counts.lost + stream->was_full;
        stream_report_loss(stream, lost[i], time);
    }
}
