// Traces at and beyond the limits of docs/limits.md, under a cap on memory.
#include "tests/support/csv.h"
#include "tests/support/host.h"
#include "tests/support/trace_checks.h"

// A sanitizer reserves far more than any cap.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CAP(megabytes) ""
#else
#define CAP(megabytes) "ulimit -s 8192 -d $((" #megabytes " * 1024)); "
#endif
#define CAPPED CAP(512) "cganalyze -j 2"

#define DEEPEST_CHAIN 8180

static struct synthetic *begin_trace() {
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    return trace;
}

static void expect(const char *call, int status, const char *message) {
    struct outcome outcome = run(CAPPED " %s >/dev/null", call);
    assert_contains(outcome.err, message);
    assert_int_equal(outcome.status, status);
}

static void write_cgroups(size_t count, size_t depth, int level_width) {
    struct synthetic *trace = begin_trace();
    AUTO_BUFFER path = {};
    for (size_t level = 0; level < depth; level++)
        buffer_format(&path, "/%0*d", level_width, 0);
    for (size_t i = 0; i < count; i++)
        synthetic_sideband(
            trace, (struct sideband){PERF_RECORD_CGROUP, .cgroup = {2, buffer_string(&path)}});
    synthetic_sample(trace, (struct synthetic_sample){.pid = 1, .period = 1, .cgroup = 2});
    synthetic_finish(trace);
}

static void cgroups_have_a_depth_a_length_and_a_count(void **state) {
    write_cgroups(1, 128, 31);
    assert_contains(run_ok(CAPPED " --sort cgroup"), "100.00%  /000");
    write_cgroups(1, 129, 1);
    expect("", 1, "128 levels");
    write_cgroups(1, 1, 4096);
    expect("", 1, "4096 bytes");
    write_cgroups(1000, 128, 31);
    expect("", 1, "above the limit");
    write_cgroups(1000001, 1, 1);
    expect("", 1, "the limit");
}

static void a_flood_of_tasks_is_refused(void **state) {
    struct synthetic *trace = begin_trace();
    for (size_t i = 0; i < 1000000; i++)
        synthetic_sideband(trace, (struct sideband){PERF_RECORD_FORK, 1, 2, 2, .task = {1, 1}});
    synthetic_finish(trace);
    expect("", 1, "above the limit");
}

static void too_many_events_or_ids_are_refused(void **state) {
    struct synthetic *trace = begin_trace();
    for (size_t i = 0; i < MAX_EVENTS; i++)
        synthetic_clock(trace);
    synthetic_finish(trace);
    expect("", 1, "4096");
    trace = begin_trace();
    for (size_t i = 0; i < MAX_EVENT_IDS; i++)
        synthetic_add_id(trace, 0, 7);
    synthetic_finish(trace);
    expect("", 1, "4194304 ids");
}

static void a_cpu_beyond_the_limit_is_refused(void **state) {
    struct synthetic *trace = begin_trace();
    synthetic_sample(trace, (struct synthetic_sample){.cpu = 65536});
    synthetic_finish(trace);
    expect("", 1, "65536 CPUs");
}

static void a_list_of_cpus_cannot_repeat_itself_without_end(void **state) {
    AUTO_BUFFER list = {};
    for (size_t i = 0; i < 100000; i++)
        buffer_append_string(&list, "0-65535,");
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_event(trace, "switches", (struct perf_event_attr){.context_switch = 1},
                    EVENT_CPU_WIDE);
    synthetic_property(trace, "cpus", buffer_string(&list));
    synthetic_finish(trace);
    expect("stat", 0, "");
}

static void one_stored_file_cannot_be_used_without_end(void **state) {
    struct synthetic *trace = begin_trace();
    AUTO_BUFFER dump = {};
    buffer_repeat(&dump, 'x', 8 * MIB);
    uint64_t blob = synthetic_blob(trace, buffer_span(&dump));
    for (size_t i = 0; i < 10000; i++)
        synthetic_fact(trace, (struct fact){FACT_FILE, .file = {FILE_JITDUMP, blob, 1}});
    synthetic_functions(trace, 1, (const char *[]){"main", nullptr});
    synthetic_sample(trace,
                     (struct synthetic_sample){.pid = 1, .ip = SYNTHETIC_FUNCTION(0), .period = 1});
    synthetic_finish(trace);
    expect("", 3, "stored files beyond the limit");
}

// Each chunk spans the whole trace, so none can be released before the last is read.
static void records_cannot_wait_for_their_turn_without_end(void **state) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    struct perf_event_attr attr = {.sample_period = 1};
    AUTO_BUFFER name = {};
    buffer_repeat(&name, 'x', 1000);
    synthetic_event(trace, buffer_string(&name), attr, EVENT_PROFILED);
    for (uint64_t i = 0; i < 600000; i++)
        synthetic_sample(trace, (struct synthetic_sample){.pid = 1, .time = i % 100 ? 2 : 1});
    synthetic_finish(trace);
    expect("script", 1, "out of time order beyond the limit");
}

// Each stack leaves the one before a frame later, which gives the deepest tree there can be.
static void the_deepest_stacks_are_reported(void **state) {
    struct synthetic *trace = begin_trace();
    synthetic_functions(trace, 1, (const char *[]){"leaf", "recurse", nullptr});
    AUTO_VECTOR u64_vector chain = {};
    vector_push(&chain, SYNTHETIC_FUNCTION(0));
    while (chain.count < DEEPEST_CHAIN) {
        vector_push(&chain, SYNTHETIC_FUNCTION(1));
        if (chain.count % 4 == 0)
            synthetic_sample(trace, (struct synthetic_sample){.pid = 1,
                                                              .ip = chain.items[0],
                                                              .period = 1,
                                                              .chain = {chain.items, chain.count}});
    }
    synthetic_finish(trace);
    assert_string_equal(run_ok(CAPPED " --format folded -g graph,0 | awk -F';' "
                                      "'NF > most {most = NF} END {print NR, most - 1}'"),
                        "2045 8180\n");
}

// No two stacks are the same, and together they take 80 MB.
static void children_need_no_memory_for_stacks(void **state) {
    struct synthetic *trace = begin_trace();
    synthetic_functions(trace, 1, (const char *[]){"left", "right", nullptr});
    uint64_t chain[100], random = 0;
    for (size_t i = 0; i < 100000; i++) {
        uint64_t turns = random_below(&random, UINT64_MAX);
        for (size_t depth = 0; depth < ARRAY_SIZE(chain); depth++)
            chain[depth] = SYNTHETIC_FUNCTION(turns >> depth % 64 & 1);
        synthetic_sample(
            trace, (struct synthetic_sample){
                       .pid = 1, .ip = chain[0], .period = 1, .chain = {chain, ARRAY_SIZE(chain)}});
    }
    synthetic_finish(trace);
    struct csv rows = csv_parse(run_ok(CAP(32) "cganalyze -j 1 --children --format csv"));
    assert_int_equal(csv_sum(&rows, "children", "symbol", "left"), 100000);
}

static uint64_t total(const char *call, const char *column) {
    struct csv csv = csv_parse(run_ok(CAPPED " %s --format csv", call));
    return csv_sum(&csv, column, nullptr, nullptr);
}

static void a_large_host_adds_up(void **state) {
    struct host_shape shape = {256, 100000, 5000, {50, 500, 2000}, 100, 50};
    struct host_truth truth = write_host("trace.cgz", &shape);
    assert_int_equal(total("", "samples"), truth.samples);
    assert_int_equal(total("threads", "running_ns"), truth.running_ns);
    assert_int_equal(total("--off-cpu --sort state", "self"),
                     shape.threads * truth.duration_ns - truth.running_ns);
    struct csv tree = csv_parse(run_ok(CAPPED " cgroups --format csv"));
    assert_int_equal(csv_sum(&tree, "cpu_ns", "cgroup", "/kubepods"), truth.running_ns);
    assert_int_equal(csv_sum(&tree, "page-faults", "cgroup", "/kubepods"), truth.faults);
    // So many workers settle their tallies on the way.
    assert_string_equal(run_ok("cganalyze --children --sort tid,symbol -j 64 | md5sum"),
                        run_ok("cganalyze --children --sort tid,symbol -j 1 | md5sum"));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cgroups_have_a_depth_a_length_and_a_count),
        cmocka_unit_test(a_flood_of_tasks_is_refused),
        cmocka_unit_test(too_many_events_or_ids_are_refused),
        cmocka_unit_test(a_cpu_beyond_the_limit_is_refused),
        cmocka_unit_test(a_list_of_cpus_cannot_repeat_itself_without_end),
        cmocka_unit_test(one_stored_file_cannot_be_used_without_end),
        cmocka_unit_test(records_cannot_wait_for_their_turn_without_end),
        cmocka_unit_test(the_deepest_stacks_are_reported),
        cmocka_unit_test(children_need_no_memory_for_stacks),
        cmocka_unit_test(a_large_host_adds_up),
    };
    return RUN_TESTS(tests);
}
