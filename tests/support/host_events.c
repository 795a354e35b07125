#include "tests/support/host_events.h"

#include "tests/support/sched_formats.h"

enum {
    CLOCK,
    CGROUP_SWITCHES,
    SCHED_SWITCH,
    SCHED_WAKING,
    LEADER,
    MIGRATIONS,
    FAULTS,
};

#define SWITCH_TRACEPOINT 300
#define WAKING_TRACEPOINT 301
#define STACK (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN)

static void add_event(struct synthetic *trace, const char *name, uint32_t type, uint64_t config,
                      struct perf_event_attr attr) {
    attr.type = type;
    attr.config = config;
    bool is_clock = type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_CPU_CLOCK;
    synthetic_event(trace, name, attr, EVENT_CPU_WIDE | (is_clock ? EVENT_PROFILED : 0));
}

static struct perf_event_attr sampling(uint64_t period, uint64_t fields) {
    return (struct perf_event_attr){.sample_period = period, .sample_type = fields};
}

// An event has an id on each CPU, and a group read shows which.
static uint64_t id_on_cpu(uint32_t event, uint32_t cpu) {
    return 100 + (uint64_t)cpu * 8 + event;
}

void host_events_add(struct synthetic *trace, uint32_t cpus) {
    add_event(trace, "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
              sampling(HOST_SAMPLE_PERIOD, STACK | PERF_SAMPLE_CGROUP));
    struct perf_event_attr attr = sampling(1, PERF_SAMPLE_CGROUP);
    attr.context_switch = 1;
    add_event(trace, "cgroup-switches", PERF_TYPE_SOFTWARE, SOFTWARE_CGROUP_SWITCHES, attr);
    add_event(trace, "sched:sched_switch", PERF_TYPE_TRACEPOINT, SWITCH_TRACEPOINT,
              sampling(1, STACK | PERF_SAMPLE_RAW | PERF_SAMPLE_CGROUP));
    add_event(trace, "sched:sched_waking", PERF_TYPE_TRACEPOINT, WAKING_TRACEPOINT,
              sampling(1, STACK | PERF_SAMPLE_RAW));
    attr = sampling(1, PERF_SAMPLE_READ | PERF_SAMPLE_CGROUP);
    attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | READ_FORMAT_LOST;
    add_event(trace, "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, attr);
    add_event(trace, "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS,
              sampling(0, 0));
    add_event(trace, "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, sampling(0, 0));
    for (uint32_t event = LEADER; event <= FAULTS; event++) {
        synthetic_group(trace, LEADER, event);
        for (uint32_t cpu = 0; cpu < cpus; cpu++)
            synthetic_add_id(trace, event, id_on_cpu(event, cpu));
    }
    synthetic_fact(trace, (struct fact){FACT_TRACEPOINT,
                                        .tracepoint = {SWITCH_TRACEPOINT, "sched", switch_format}});
    synthetic_fact(trace, (struct fact){FACT_TRACEPOINT,
                                        .tracepoint = {WAKING_TRACEPOINT, "sched", waking_format}});
}

static struct synthetic_sample sample_at(uint32_t event, struct host_moment now) {
    return (struct synthetic_sample){event,
                                     now.cpu,
                                     now.time,
                                     now.task.pid,
                                     now.task.tid,
                                     now.chain.items[1],
                                     .chain = now.chain,
                                     .cgroup = now.task.cgroup};
}

void host_write_sample(struct synthetic *trace, struct host_moment now) {
    synthetic_sample(trace, sample_at(CLOCK, now));
}

void host_write_wakeup(struct synthetic *trace, struct host_moment now, uint32_t woken) {
    uint32_t raw[9] = {[1] = now.task.tid, [6] = woken};
    ((uint8_t *)raw)[2] = now.task.tid ? 0 : 0x08; // The idle task wakes only from an interrupt.
    struct synthetic_sample sample = sample_at(SCHED_WAKING, now);
    sample.raw = (struct span){(const uint8_t *)raw, sizeof raw};
    synthetic_sample(trace, sample);
}

static void write_switch_record(struct synthetic *trace, struct host_moment now, uint16_t misc,
                                struct host_task other) {
    uint32_t body[] = {other.pid, other.tid};
    synthetic_record(trace, PERF_RECORD_SWITCH_CPU_WIDE, misc,
                     (struct span){(const uint8_t *)body, sizeof body},
                     sample_at(CGROUP_SWITCHES, now));
}

void host_write_switch(struct synthetic *trace, struct host_moment now, struct host_task next,
                       bool preempted, struct host_counters counters) {
    uint32_t raw[17] = {[1] = now.task.tid, [6] = now.task.tid, [14] = next.tid};
    memcpy(raw + 8, &(uint64_t){preempted ? 0x100 : 1}, 8);
    struct synthetic_sample sample = sample_at(SCHED_SWITCH, now);
    sample.raw = (struct span){(const uint8_t *)raw, sizeof raw};
    synthetic_sample(trace, sample);
    sample.event = LEADER;
    sample.counters =
        WORDS(3, counters.switches, id_on_cpu(LEADER, now.cpu), 0, counters.migrations,
              id_on_cpu(MIGRATIONS, now.cpu), 0, counters.faults, id_on_cpu(FAULTS, now.cpu), 0);
    synthetic_sample(trace, sample);
    if (next.cgroup != now.task.cgroup)
        synthetic_sample(trace, sample_at(CGROUP_SWITCHES, now));
    write_switch_record(
        trace, now,
        PERF_RECORD_MISC_SWITCH_OUT | (preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0), next);
    struct host_task previous = now.task;
    now.task = next;
    write_switch_record(trace, now, 0, previous);
}

void host_write_counter_facts(struct synthetic *trace, uint32_t cpu, uint64_t time,
                              struct host_counters counters) {
    uint64_t values[] = {counters.switches, counters.migrations, counters.faults};
    for (uint32_t i = 0; i < ARRAY_SIZE(values); i++)
        synthetic_fact(trace,
                       (struct fact){FACT_COUNTER, time, .counter = {LEADER + i, cpu, values[i]}});
}
