// Output is the same, byte for byte, for any number of workers. This also runs under TSan.
#include "tests/support/csv.h"
#include "tests/support/synthetic.h"

#define SAMPLES 60000
#define FUNCTIONS 40
#define PROCESSES 6

static uint64_t write_random_trace() {
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    const char *names[FUNCTIONS + 1] = {};
    for (size_t i = 0; i < FUNCTIONS; i++)
        names[i] = arena_format(test_arena(), "f%zu", i);
    for (uint32_t pid = 1; pid <= PROCESSES; pid++) {
        synthetic_comm(trace, 0, pid, pid, names[pid % 3]);
        synthetic_functions(trace, pid, names);
    }
    uint64_t seed = 11, total = 0;
    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t chain[9] = {PERF_CONTEXT_USER};
        size_t length = 2 + random_below(&seed, ARRAY_SIZE(chain) - 1);
        for (size_t depth = 1; depth < length; depth++)
            chain[depth] = SYNTHETIC_FUNCTION(random_below(&seed, FUNCTIONS / depth));
        struct synthetic_sample sample = {
            .cpu = (uint32_t)random_below(&seed, 5),
            // Slightly out of order, as a ring may be, and often equal.
            .time = NS_PER_SECOND + (i / 4 + random_below(&seed, 3)) * NS_PER_US,
            .pid = 1 + (uint32_t)random_below(&seed, PROCESSES),
            .ip = chain[1],
            .period = 1 + random_below(&seed, 3),
            .chain = {chain, length}};
        synthetic_sample(trace, sample);
        total += sample.period;
    }
    synthetic_finish(trace);
    return total;
}

static void any_number_of_workers_writes_the_same_bytes(void **state) {
    uint64_t total = write_random_trace();
    const char *calls[] = {"--sort cpu,comm,symbol",    "--children -g fractal,8",
                           "-g flat,0.01 --format csv", "--format folded",
                           "--hierarchy --focus f3",    "script"};
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
        run_ok("cganalyze -j 1 -o one %s && cganalyze -j 7 -o many --progress %s && cmp one many",
               calls[i], calls[i]);
    assert_int_equal(folded_weight(run_ok("cganalyze --format folded | tee folded"), ""), total);
    run_ok("sort --check --unique folded");
}

#define MANY_ROWS "--sort time,comm,symbol --interval 0.1ms"

static void a_long_table_is_whole_and_aligned(void **state) {
    uint64_t total = write_random_trace();
    struct csv rows = csv_parse(run_ok("cganalyze -j 5 " MANY_ROWS " --format csv | tee many.csv"));
    assert_true(rows.rows > 10000);
    assert_int_equal(csv_sum(&rows, "self", nullptr, nullptr), total);
    run_ok("tail -n +2 many.csv | cut -d, -f5 | sort --check -n");

    run_ok("cganalyze -j 5 " MANY_ROWS " -n | grep -v '^#' >many.txt");
    assert_int_equal(atoi(run_ok("awk '{sum += $2} END {print sum}' many.txt")), SAMPLES);
    assert_int_equal(atoi(run_ok("awk '{print index($0, \"[.]\")}' many.txt | uniq | wc -l")), 1);

    struct outcome full = run("cganalyze -j 5 " MANY_ROWS " --format csv -o /dev/full");
    assert_int_equal(full.status, 1);
    assert_contains(full.err, "No space left");

    skip_without_program("node");
    assert_int_equal(atoi(run_ok("cganalyze -j 5 " MANY_ROWS " --format json -o many.json && "
                                 "node -p 'require(\"./many.json\").length'")),
                     rows.rows);
}

static void script_has_every_sample_in_time_order(void **state) {
    write_random_trace();
    run_ok("cganalyze script -j 3 | awk '/^f/ {print $4}' > times; sort --check times");
    assert_int_equal(atoi(run_ok("wc -l < times")), SAMPLES);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_workers_writes_the_same_bytes),
        cmocka_unit_test(a_long_table_is_whole_and_aligned),
        cmocka_unit_test(script_has_every_sample_in_time_order),
    };
    return RUN_TESTS(tests);
}
