// Hardware counters that are read at switches, on a made-up CPU.
#include "tests/support/csv.h"
#include "tests/support/schedule.h"

enum {
    RECORDS,
    LEADER,
    CYCLES,
    INSTRUCTIONS
};

struct task {
    uint32_t tid;
    uint64_t cgroup;
    uint64_t cycles_per_ms;
    uint64_t instructions_per_ms;
};

static const struct task idle = {0, 1, 10, 1}, fast = {5, 5, 1000, 3000}, slow = {6, 6, 2000, 1000};

struct cpu {
    struct synthetic *trace;
    struct task holder;
    uint64_t ms;
    uint64_t running_ms;
    uint64_t totals[INSTRUCTIONS + 1];
};

static void write_totals(const struct cpu *cpu) {
    for (uint32_t event = CYCLES; event <= INSTRUCTIONS; event++)
        synthetic_fact(cpu->trace,
                       (struct fact){FACT_COUNTER, schedule_time((double)cpu->ms),
                                     .counter = {event, 0, cpu->totals[event], cpu->ms * NS_PER_MS,
                                                 cpu->running_ms * NS_PER_MS}});
}

static struct cpu begin(struct task first) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    struct perf_event_attr attr = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
                                   .context_switch = 1};
    synthetic_event(trace, "switches", attr, EVENT_CPU_WIDE);
    attr = (struct perf_event_attr){
        PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1,
        .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_CGROUP,
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED |
                       PERF_FORMAT_TOTAL_TIME_RUNNING};
    synthetic_event(trace, "context-switches", attr, EVENT_CPU_WIDE);
    attr = (struct perf_event_attr){PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
    synthetic_group(trace, LEADER, synthetic_event(trace, "cycles", attr, EVENT_CPU_WIDE));
    attr.config = PERF_COUNT_HW_INSTRUCTIONS;
    synthetic_group(trace, LEADER, synthetic_event(trace, "instructions", attr, EVENT_CPU_WIDE));
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_CGROUP, .cgroup = {5, "/fast"}});
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_CGROUP, .cgroup = {6, "/slow"}});
    for (uint32_t tid = fast.tid; tid <= slow.tid; tid++) {
        synthetic_comm(trace, 0, tid, tid, "task");
        synthetic_fact(trace, (struct fact){FACT_THREAD,
                                            .thread = {tid, tid, THREAD_TARGET, tid, 'S', 0, ""}});
    }
    synthetic_fact(trace, (struct fact){FACT_START, schedule_time(0)});
    struct cpu cpu = {trace, first};
    write_totals(&cpu);
    return cpu;
}

static void pass(struct cpu *cpu, uint64_t ms, uint64_t counted_ms) {
    cpu->ms += ms;
    cpu->running_ms += counted_ms;
    cpu->totals[CYCLES] += counted_ms * cpu->holder.cycles_per_ms;
    cpu->totals[INSTRUCTIONS] += counted_ms * cpu->holder.instructions_per_ms;
}

// While the group is off the PMU its leader is silent, but the switch records are not.
static void hand_over(struct cpu *cpu, struct task next, bool on_pmu) {
    struct synthetic_sample now = {LEADER, 0, schedule_time((double)cpu->ms), cpu->holder.tid,
                                   .cgroup = cpu->holder.cgroup};
    cpu->totals[LEADER] += on_pmu;
    now.counters =
        WORDS(3, cpu->ms * NS_PER_MS, cpu->running_ms * NS_PER_MS, cpu->totals[LEADER], LEADER + 1,
              cpu->totals[CYCLES], CYCLES + 1, cpu->totals[INSTRUCTIONS], INSTRUCTIONS + 1);
    if (on_pmu)
        synthetic_sample(cpu->trace, now);
    struct span other = {(const uint8_t[8]){}, 8};
    now.event = RECORDS;
    synthetic_record(cpu->trace, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, other,
                     now);
    now.pid = next.tid;
    synthetic_record(cpu->trace, PERF_RECORD_SWITCH_CPU_WIDE, 0, other, now);
    cpu->holder = next;
}

static struct csv finish(struct cpu *cpu) {
    write_totals(cpu);
    synthetic_fact(cpu->trace, (struct fact){FACT_STOP, schedule_time((double)cpu->ms)});
    synthetic_finish(cpu->trace);
    return csv_parse(run_ok("cganalyze cgroups --format csv"));
}

static const char *cell(const struct csv *rows, const char *cgroup, const char *column) {
    return csv_text(rows, csv_row(rows, "cgroup", cgroup), column);
}

static void idle_keeps_its_share_and_the_last_turn_counts(void **state) {
    struct cpu cpu = begin(fast);
    pass(&cpu, 10, 10);
    hand_over(&cpu, idle, true);
    pass(&cpu, 50, 50);
    hand_over(&cpu, slow, true);
    pass(&cpu, 20, 20);
    struct csv rows = finish(&cpu);
    assert_string_equal(cell(&rows, "/fast", "cycles"), "10000");
    assert_string_equal(cell(&rows, "/fast", "ipc"), "3.00");
    assert_string_equal(cell(&rows, "/slow", "cycles"), "40000");
    assert_string_equal(cell(&rows, "[idle]", "cycles"), "500");
    assert_string_equal(cell(&rows, "/", "cycles"), "50000");
    assert_string_equal(cell(&rows, "/", "ipc"), "1.00");
    assert_lacks(run_ok("cganalyze cgroups"), "scaled");
    assert_contains(run_ok("cganalyze stat -G /fast"), "3.00 insn per cycle");
    rows = csv_parse(run_ok("cganalyze cgroups --format csv --time 0.005,0.07"));
    assert_string_equal(cell(&rows, "/", "cycles"), "25000");
}

static void multiplexed_counters_are_scaled_and_marked(void **state) {
    struct cpu cpu = begin(fast);
    for (int round = 0; round < 4; round++) {
        pass(&cpu, 10, 10);
        hand_over(&cpu, slow, true);
        pass(&cpu, 10, 5);
        hand_over(&cpu, fast, true);
        pass(&cpu, 10, 2);
        hand_over(&cpu, slow, false);
        pass(&cpu, 10, 1);
        hand_over(&cpu, fast, true);
    }
    struct csv rows = finish(&cpu);
    assert_string_equal(cell(&rows, "/", "context_switches"), "16");
    assert_string_equal(cell(&rows, "/fast", "cycles"), "80000");
    assert_string_equal(cell(&rows, "/fast", "counted_pct"), "50.00");
    assert_string_equal(cell(&rows, "/slow", "cycles"), "160000");
    assert_string_equal(cell(&rows, "/slow", "counted_pct"), "25.00");
    assert_string_equal(cell(&rows, "/", "cycles"), "240000");
    assert_contains(run_ok("cganalyze cgroups"), "scaled");
    assert_contains(run_ok("cganalyze stat"), "(scaled from 45.00%)");
    assert_contains(run_ok("cganalyze stat -G /slow --format csv"), "\ncycles,160000,");
}

static void a_counter_that_never_ran_has_no_value(void **state) {
    struct cpu cpu = begin(fast);
    pass(&cpu, 10, 0);
    hand_over(&cpu, slow, false);
    pass(&cpu, 10, 0);
    hand_over(&cpu, idle, false);
    struct csv rows = finish(&cpu);
    assert_string_equal(cell(&rows, "/", "context_switches"), "2");
    assert_string_equal(cell(&rows, "/fast", "cycles"), "");
    assert_contains(run_ok("cganalyze stat"), "not counted");
    assert_contains(run_ok("cganalyze stat -G /fast"), "not counted");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_keeps_its_share_and_the_last_turn_counts),
        cmocka_unit_test(multiplexed_counters_are_scaled_and_marked),
        cmocka_unit_test(a_counter_that_never_ran_has_no_value),
    };
    return RUN_TESTS(tests);
}
