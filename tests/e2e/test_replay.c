// How records become stacks, on synthetic traces of cases that a real host seldom shows on demand.
#include "tests/support/csv.h"
#include "tests/support/synthetic.h"

#define F SYNTHETIC_FUNCTION
#define KERNEL UINT64_C(0xffffffff81000000)
#define DEFERRED_SAMPLES 5000

static struct synthetic *begin_trace() {
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    return trace;
}

static void add_sample(struct synthetic *trace, uint64_t time, uint32_t pid, uint64_t ip,
                       uint64_t period) {
    synthetic_sample(
        trace, (struct synthetic_sample){.time = time, .pid = pid, .ip = ip, .period = period});
}

static void add_mapping(struct synthetic *trace, uint64_t time, uint32_t pid, const char *path) {
    struct mapping_record mapping = {0x1000, 0x1000, .path = path, .executable = true};
    synthetic_sideband(trace,
                       (struct sideband){PERF_RECORD_MMAP, time, pid, pid, .mapping = mapping});
}

static void add_fork(struct synthetic *trace, uint64_t time, uint32_t pid, uint32_t parent) {
    synthetic_sideband(
        trace, (struct sideband){PERF_RECORD_FORK, time, pid, pid, .task = {parent, parent}});
}

static void names_and_mappings_hold_for_their_own_time(void **state) {
    struct synthetic *trace = begin_trace();
    add_mapping(trace, 40, 7, "/absent/second.so"); // Sideband need not be in order.
    synthetic_comm(trace, 0, 7, 7, "parent");
    add_mapping(trace, 0, 7, "/absent/first.so");
    add_fork(trace, 20, 8, 7);
    synthetic_sideband(trace,
                       (struct sideband){PERF_RECORD_COMM, 60, 8, 8, .comm = {"child", true}});
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_EXIT, 70, 8, 8});
    add_fork(trace, 80, 8, 7);
    add_sample(trace, 10, 7, 0x1800, 1);
    add_sample(trace, 50, 8, 0x1800, 2); // The child keeps what was mapped at its fork.
    add_sample(trace, 50, 7, 0x1800, 4);
    add_sample(trace, 65, 8, 0x1800, 8);  // An exec forgets it.
    add_sample(trace, 90, 8, 0x1800, 16); // The id is used again.
    add_sample(trace, 95, 9, 0x1800, 32);
    synthetic_finish(trace);
    assert_string_equal(run_ok("cganalyze --format csv --sort pid,comm,dso | cut -d, -f3,5-"),
                        "self,pid,comm,dso\n"
                        "32,9,:9,[unknown]\n"
                        "16,8,parent,second.so\n"
                        "8,8,child,[unknown]\n"
                        "4,7,parent,second.so\n"
                        "2,8,parent,first.so\n"
                        "1,7,parent,first.so\n");
}

static void a_call_that_ends_its_function_is_still_its_own(void **state) {
    struct synthetic *trace = begin_trace();
    synthetic_comm(trace, 0, 7, 7, "app");
    synthetic_functions(trace, 7, (const char *[]){"caller", "next", "leaf", nullptr});
    uint64_t start_of_next = F(1) - 0x10;
    synthetic_sample(
        trace, (struct synthetic_sample){.time = 1,
                                         .pid = 7,
                                         .ip = F(2),
                                         .period = 1,
                                         .chain = WORDS(PERF_CONTEXT_USER, F(2), start_of_next)});
    add_sample(trace, 2, 7, start_of_next, 2);
    synthetic_finish(trace);
    assert_string_equal(run_ok("cganalyze --format folded"), "app;caller;leaf 1\napp;next 2\n");
}

static void add_kernel(struct synthetic *trace) {
    const char symbols[] = "ffffffff81000000 T _text\nffffffff81000100 t do_idle\n"
                           "ffffffff81000200 t kthread\nffffffff81000300 t irq\n"
                           "ffffffff81000400 T _etext\n";
    uint64_t blob = synthetic_blob(trace, (struct span){(const uint8_t *)symbols, strlen(symbols)});
    synthetic_fact(trace, (struct fact){FACT_FILE, .file = {FILE_KALLSYMS, blob}});
    struct mapping_record text = {
        KERNEL,           0x400, KERNEL, .path = "[kernel.kallsyms]_text", .executable = true,
        .in_kernel = true};
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_MMAP, 0, NO_ID, 0, .mapping = text});
}

static void idle_is_a_header_line_and_outsiders_are_not_idle(void **state) {
    struct synthetic *trace = begin_trace();
    synthetic_property(trace, "pid_namespace", "nested");
    add_kernel(trace);
    synthetic_comm(trace, 0, 0, 0, "renamed");
    uint64_t irq = KERNEL + 0x310;
    synthetic_sample(
        trace, (struct synthetic_sample){.time = 1,
                                         .ip = irq,
                                         .period = 75,
                                         .chain = WORDS(PERF_CONTEXT_KERNEL, irq, KERNEL + 0x110)});
    synthetic_sample(
        trace, (struct synthetic_sample){.time = 2,
                                         .ip = irq,
                                         .period = 5,
                                         .chain = WORDS(PERF_CONTEXT_KERNEL, irq, KERNEL + 0x210)});
    add_sample(trace, 3, 0, 0x1000, 20);
    synthetic_finish(trace);
    char *text = run_ok("cganalyze --sort comm");
    assert_contains(text, "# Idle: 75.00%");
    assert_contains(text, "100.00%  [outside]\n");
    assert_contains(run_ok("cganalyze --sort comm,cgroup --idle --format csv"),
                    ",75,1,swapper,[idle]\n");
}

static void hybrid_halves_are_one_table_unless_one_is_picked(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    const char *names[] = {"cpu_core/cycles/", "cpu_atom/cycles/", "page-faults:u"};
    for (uint32_t i = 0; i < ARRAY_SIZE(names); i++)
        synthetic_event(
            trace, names[i],
            (struct perf_event_attr){.sample_period = 1u << i, .sample_type = PERF_SAMPLE_IP},
            EVENT_PROFILED);
    for (uint32_t i = 0; i < ARRAY_SIZE(names); i++)
        synthetic_sample(trace,
                         (struct synthetic_sample){.event = i, .time = 1, .pid = 7, .ip = 1});
    synthetic_finish(trace);
    const char *columns = "--sort pid --format csv | tail -n +2 | cut -d, -f1,3";
    assert_string_equal(run_ok("cganalyze %s", columns), "cycles,3\npage-faults:u,4\n");
    assert_string_equal(run_ok("cganalyze -e cpu_atom/cycles/ %s", columns),
                        "cpu_atom/cycles/,2\n");
    assert_string_equal(run_ok("cganalyze -e cycles %s", columns), "cycles,3\n");
    assert_string_equal(run_ok("cganalyze -e page-faults %s", columns), "page-faults:u,4\n");
    assert_contains(run("cganalyze --format folded").err, "so it shows cycles; -e picks another");
}

static void a_leader_weighs_what_each_counter_gained_across_chunks(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    struct perf_event_attr attr = {.sample_period = 10,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ,
                                   .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID};
    synthetic_event(trace, "cycles", attr, EVENT_PROFILED);
    attr.sample_period = 0;
    synthetic_group(trace, 0, synthetic_event(trace, "instructions", attr, EVENT_PROFILED));
    for (uint64_t i = 1; i <= 20000; i++)
        synthetic_sample(trace,
                         (struct synthetic_sample){.time = i,
                                                   .pid = 7 + i % 2,
                                                   .ip = 1,
                                                   .counters = WORDS(2, 10 * i, 1, i / 2 * 3, 2)});
    synthetic_finish(trace);
    assert_string_equal(run_ok("cganalyze --sort pid --format csv | tail -n +2"),
                        "cycles,50.00,100000,10000,7\ncycles,50.00,100000,10000,8\n"
                        "instructions,100.00,30000,10000,7\n");
}

static void deferred_frames_find_their_samples_on_any_cpu(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    struct perf_event_attr attr = {.sample_period = 1,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN};
    ((uint8_t *)&attr.read_format)[8 + 38 / 8] = 1 << 38 % 8; // defer_callchain
    synthetic_event(trace, "cycles", attr, EVENT_PROFILED);
    add_kernel(trace);
    synthetic_comm(trace, 0, 7, 7, "app");
    synthetic_functions(trace, 7, (const char *[]){"main", "near", "far", nullptr});
    uint64_t irq = KERNEL + 0x310;
    for (uint64_t cookie = 1; cookie <= 3 * DEFERRED_SAMPLES; cookie++) {
        synthetic_sample(trace,
                         (struct synthetic_sample){.time = cookie,
                                                   .pid = 7,
                                                   .ip = irq,
                                                   .chain = WORDS(PERF_CONTEXT_KERNEL, irq,
                                                                  CONTEXT_USER_DEFERRED, cookie)});
        uint32_t cpu = (uint32_t)(cookie % 3); // From the third, the task never returns.
        uint64_t frames[] = {cookie, 2, F(1 + cpu), F(0)};
        if (cpu < 2)
            synthetic_record(trace, RECORD_CALLCHAIN_DEFERRED, 0,
                             (struct span){(const uint8_t *)frames, sizeof frames},
                             (struct synthetic_sample){.cpu = cpu, .time = cookie, .pid = 7});
    }
    synthetic_finish(trace);
    assert_string_equal(run_ok("cganalyze --format folded"),
                        "app;irq 5000\napp;main;far;irq 5000\napp;main;near;irq 5000\n");
}

static void lost_records_are_counted_and_noted(void **state) {
    struct synthetic *trace = begin_trace();
    add_sample(trace, 100, 7, 1, 1);
    uint64_t lost[] = {1, 30};
    synthetic_record(trace, PERF_RECORD_LOST, 0, (struct span){(const uint8_t *)lost, sizeof lost},
                     (struct synthetic_sample){.time = 200});
    add_sample(trace, 350, 7, 1, 1);
    synthetic_finish(trace);
    struct csv info = csv_parse(run_ok("cganalyze info --format csv"));
    assert_int_equal(csv_sum(&info, "value", "key", "lost"), 30);
    assert_int_equal(csv_sum(&info, "value", "key", "samples"), 2);
    assert_int_equal(csv_sum(&info, "value", "key", "duration_ns"), 250);
    assert_contains(run("cganalyze").err, "30 records (90.9%) were lost; record with larger rings");
}

static uint64_t lost_with_totals(uint64_t reported, uint64_t summed) {
    struct synthetic *trace = begin_trace();
    struct synthetic_sample origin = {.time = 200};
    uint64_t lost[] = {1, reported, summed, 1000};
    const uint8_t *bytes = (const uint8_t *)lost;
    synthetic_record(trace, PERF_RECORD_LOST, 0, (struct span){bytes, 16}, origin);
    synthetic_record(trace, PERF_RECORD_LOST_SAMPLES, 0, (struct span){bytes + 16, 8}, origin);
    synthetic_record(trace, PERF_RECORD_LOST_SAMPLES, 1 << 15, (struct span){bytes + 24, 8},
                     origin);
    synthetic_finish(trace);
    struct csv info = csv_parse(run_ok("cganalyze info --format csv"));
    return csv_sum(&info, "value", "key", "lost");
}

static void perfs_sum_of_losses_is_not_added_to_them(void **state) {
    assert_int_equal(lost_with_totals(30, 30), 30);
    assert_int_equal(lost_with_totals(30, 35), 35);
    assert_int_equal(lost_with_totals(0, 2), 2);
}

static void a_branch_stack_of_calls_gives_the_callers(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    struct perf_event_attr attr = {
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK};
    synthetic_event(trace, "cycles", attr, EVENT_PROFILED);
    synthetic_comm(trace, 0, 7, 7, "app");
    synthetic_functions(trace, 7, (const char *[]){"main", "outer", "leaf", "stale", nullptr});
    // The call in `outer` is its first instruction.
    struct synthetic_sample sample = {.pid = 7,
                                      .ip = F(2),
                                      .chain = WORDS(PERF_CONTEXT_USER, F(2), F(3)),
                                      .branches = WORDS(F(1) - 0x10, F(2), 0, F(0), F(1), 0)};
    synthetic_sample(trace, sample);
    sample.ip = KERNEL;
    sample.chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL);
    synthetic_sample(trace, sample);
    synthetic_finish(trace);
    assert_string_equal(run_ok("cganalyze --format folded"),
                        "app;main;outer;leaf 1\napp;main;outer;leaf;[unknown] 1\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_mappings_hold_for_their_own_time),
        cmocka_unit_test(a_call_that_ends_its_function_is_still_its_own),
        cmocka_unit_test(idle_is_a_header_line_and_outsiders_are_not_idle),
        cmocka_unit_test(hybrid_halves_are_one_table_unless_one_is_picked),
        cmocka_unit_test(a_leader_weighs_what_each_counter_gained_across_chunks),
        cmocka_unit_test(deferred_frames_find_their_samples_on_any_cpu),
        cmocka_unit_test(lost_records_are_counted_and_noted),
        cmocka_unit_test(perfs_sum_of_losses_is_not_added_to_them),
        cmocka_unit_test(a_branch_stack_of_calls_gives_the_callers),
    };
    return RUN_TESTS(tests);
}
