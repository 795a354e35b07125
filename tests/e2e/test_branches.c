// IPC and -b, on made-up branch stacks over real code, and on other people's recordings.
#include "tests/support/csv.h"
#include "tests/support/machine_code.h"

#define STACK(...)                                                                                 \
    (const struct perf_branch_entry[]){__VA_ARGS__},                                               \
        sizeof((const struct perf_branch_entry[]){__VA_ARGS__}) / sizeof(struct perf_branch_entry)

struct scene {
    struct program program;
    struct dumped_function mixed, helper, hot;
    struct synthetic *trace;
};

static struct scene scene_create(const char *arch) {
    struct scene scene = {build_loops(arch)};
    scene.mixed = dump_function("loops", "mixed");
    scene.helper = dump_function("loops", "helper");
    scene.hot = dump_function("loops", "hot");
    scene.trace = synthetic_create("trace.cgz");
    return scene;
}

static void add_event(struct scene *scene, const char *name, uint64_t config, uint64_t branches) {
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
                                   .config = config,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
                                                  (branches ? PERF_SAMPLE_BRANCH_STACK : 0),
                                   .branch_sample_type = branches};
    synthetic_event(scene->trace, name, attr, EVENT_PROFILED);
}

// The branches are newest first, at the addresses that objdump prints.
static void add_sample(struct scene *scene, struct synthetic_sample sample,
                       const struct perf_branch_entry *branches, size_t count) {
    struct perf_branch_entry *moved = arena_allocate(test_arena(), (count + 1) * sizeof *moved);
    for (size_t i = 0; i < count; i++) {
        moved[i] = branches[i];
        moved[i].from = branches[i].from ? run_time_address(&scene->program, branches[i].from) : 0;
        moved[i].to = branches[i].to ? run_time_address(&scene->program, branches[i].to) : 0;
    }
    sample.time = NS_PER_SECOND;
    sample.pid = CODE_PID;
    sample.ip = run_time_address(&scene->program, sample.ip);
    sample.branches = (struct words){(const packed_u64 *)moved, count * 3};
    synthetic_sample(scene->trace, sample);
}

// Blocks, by the numbers of their instructions:
//   mixed   2..9 in 4 cycles and in 6, 6..9 in 5 (the same closing branch), 12..13 in 1
//   helper  all of it, in 8 cycles
// and some that must not count. `hot` has most of the samples' weight, and no block.
static struct scene write_blocks(const char *arch, uint64_t branch_type) {
    struct scene scene = scene_create(arch);
    add_event(&scene, "cycles", PERF_COUNT_HW_CPU_CYCLES, branch_type);
    synthetic_program(scene.trace, &scene.program);
    const uint64_t *mixed = scene.mixed.addresses, *helper = scene.helper.addresses;
    uint64_t helper_end = helper[scene.helper.count - 1], hot = scene.hot.addresses[0];
    add_sample(&scene, (struct synthetic_sample){.ip = hot, .period = 60},
               STACK({mixed[13], hot, .predicted = 1, .cycles = 1},
                     {helper_end, mixed[12], .predicted = 1, .cycles = 8},
                     {mixed[9], helper[0], .mispred = 1, .cycles = 4},
                     {hot, mixed[2], .predicted = 1, .cycles = 99}));
    add_sample(&scene, (struct synthetic_sample){.ip = mixed[3], .period = 30},
               STACK({mixed[9], helper[0], .predicted = 1, .cycles = 6},
                     {mixed[9], mixed[2], .predicted = 1, .cycles = 5},
                     {hot, mixed[6], .predicted = 1, .cycles = 99}, {}, {}));
    // One block has no cycles, one runs backwards, and one leaves its function.
    add_sample(&scene, (struct synthetic_sample){.ip = helper[0], .period = 10},
               STACK({mixed[9], helper[0], .predicted = 1},
                     {mixed[1], mixed[0], .predicted = 1, .cycles = 50},
                     {mixed[9], mixed[5], .predicted = 1, .cycles = 50},
                     {hot, helper[1], .predicted = 1}));
    synthetic_finish(scene.trace);
    return scene;
}

static void assert_cell(const struct csv *rows, const char *symbol, const char *column,
                        double expected) {
    const char *cell = csv_text(rows, csv_row(rows, "symbol", symbol), column);
    assert_true(*cell);
    assert_near(strtod(cell, nullptr), expected, 0.0051);
}

static void ipc_sums_every_block_inside_a_function(void **state) {
    static const char *const arches[] = {"x86_64", "aarch64"};
    for (size_t arch = 0; arch < ARRAY_SIZE(arches); arch++) {
        struct scene scene = write_blocks(arches[arch], PERF_SAMPLE_BRANCH_ANY);
        struct csv rows = csv_parse(run_ok("cganalyze --format csv"));
        assert_cell(&rows, "mixed", "ipc", (8 + 8 + 4 + 2) / (4 + 6 + 5 + 1.0));
        assert_cell(&rows, "mixed", "ipc_coverage_pct",
                    100.0 * (8 + 2) / (double)scene.mixed.count);
        assert_cell(&rows, "helper", "ipc", (double)scene.helper.count / 8);
        assert_cell(&rows, "helper", "ipc_coverage_pct", 100);
        assert_cell(&rows, "hot", "self_pct", 60);
        assert_cell(&rows, "mixed", "self_pct", 30);
        assert_string_equal(csv_text(&rows, csv_row(&rows, "symbol", "hot"), "ipc"), "");
    }
    assert_contains(run_ok("cganalyze"), "# IPC: from branch stacks");
    assert_lacks(run_ok("cganalyze --no-ipc"), "IPC");
    assert_contains(run_ok("cganalyze -s sym -S mixed --children -g"), " 1.38 ");
}

static void annotate_shows_each_block(void **state) {
    write_blocks("x86_64", PERF_SAMPLE_BRANCH_ANY);
    char *blocks = run_ok("cganalyze annotate -S mixed | grep -A4 '^# Blocks' | "
                          "awk 'NR > 2 { print $1, $4, $5, $6, $7 }'");
    assert_string_equal(blocks, "62.50% 2 8 5.0 1.60\n31.25% 1 4 5.0 0.80\n6.25% 1 2 1.0 2.00\n");
    struct csv rows = csv_parse(run_ok("cganalyze annotate -S mixed --format csv"));
    assert_int_equal(csv_number(&rows, 9, "runs"), 3);
    assert_string_equal(csv_text(&rows, 9, "cycles"), "5.00");
    assert_string_equal(csv_text(&rows, 9, "ipc"), "1.33");
    assert_string_equal(csv_text(&rows, 8, "ipc"), "");
}

static void filtered_branches_make_no_blocks(void **state) {
    write_blocks("x86_64", PERF_SAMPLE_BRANCH_ANY_CALL);
    assert_lacks(run_ok("cganalyze"), "IPC");
    assert_contains(run("cganalyze --ipc").err, "cgrec -b");
}

static void ipc_names_the_binary_that_it_lacks(void **state) {
    struct scene scene = write_blocks("x86_64", PERF_SAMPLE_BRANCH_ANY);
    struct outcome outcome =
        run("mkdir -p debug && llvm-objcopy --only-keep-debug loops debug/loops "
            "&& rm loops && cganalyze --debug-dir debug");
    assert_contains(outcome.out, "mixed");
    assert_contains(outcome.err, "no IPC for loops");
    assert_contains(outcome.err, scene.program.id_text);
}

static void branches_are_weighed_with_their_mispredictions(void **state) {
    write_blocks("x86_64", PERF_SAMPLE_BRANCH_ANY);
    assert_string_equal(run_ok("cganalyze -b --no-ipc -s symbol_from,symbol_to --format csv | "
                               "cut -d, -f3,5- | tr -d '\\r'"),
                        "self,symbol_from,symbol_to,mispredicted_pct\n"
                        "3,mixed,helper,33.33\n3,mixed,mixed,0.00\n2,hot,mixed,0.00\n"
                        "1,helper,mixed,0.00\n1,hot,helper,0.00\n1,mixed,hot,0.00\n");
    assert_contains(run_ok("cganalyze -b"), "# cycles: 11 branches");
    assert_int_equal(run("cganalyze -b -g").status, 2);
}

static void write_counts(bool has_instructions) {
    struct scene scene = scene_create("x86_64");
    add_event(&scene, "cycles", PERF_COUNT_HW_CPU_CYCLES, 0);
    if (has_instructions)
        add_event(&scene, "instructions", PERF_COUNT_HW_INSTRUCTIONS, 0);
    synthetic_program(scene.trace, &scene.program);
    const struct synthetic_sample samples[] = {{0, .ip = scene.hot.addresses[0], .period = 300},
                                               {0, .ip = scene.hot.addresses[1], .period = 100},
                                               {0, .ip = scene.mixed.addresses[0], .period = 200},
                                               {1, .ip = scene.hot.addresses[2], .period = 1000},
                                               {1, .ip = scene.mixed.addresses[0], .period = 50}};
    for (size_t i = 0; i < (has_instructions ? ARRAY_SIZE(samples) : 3); i++)
        add_sample(&scene, samples[i], nullptr, 0);
    synthetic_finish(scene.trace);
}

static void sampled_cycles_and_instructions_give_a_ratio(void **state) {
    write_counts(true);
    struct csv rows = csv_parse(run_ok("cganalyze --ipc -e cycles --format csv"));
    assert_int_equal(rows.rows, 2);
    assert_cell(&rows, "hot", "ipc", 2.5);
    assert_cell(&rows, "mixed", "ipc", 0.25);
    assert_contains(run_ok("cganalyze --ipc -s comm"), " 1.75 ");
    assert_contains(run_ok("cganalyze --ipc"), "# IPC: the ratio of sampled events");
    assert_lacks(run_ok("cganalyze"), "IPC");
}

static void with_neither_it_says_what_to_record(void **state) {
    write_counts(false);
    assert_contains(run("cganalyze --ipc").err, "cgrec -e cycles,instructions");
    struct outcome outcome = run("cganalyze -b");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "record with -b");
}

// perf's raw dump has a line for each entry: "..... 3: FROM -> TO 12 cycles M ...".
static void recorded_branches_are_those_that_perf_dumps(void **state) {
    if (!getenv("CG_CORPUS"))
        skip_because("CG_CORPUS names no folder of recordings");
    skip_without_program("perf");
    char *names = run_ok("grep branch-stack \"$CG_CORPUS/index.tsv\" | cut -f1");
    for (char *name; (name = strsep(&names, "\n")) && *name;) {
        run_ok("ln -sf \"$CG_CORPUS/%s\" branches && perf report -f -D -i branches 2>/dev/null | "
               "grep -aE '^[.]{5} +[0-9]+: [0-9a-f]+ -> ' | grep -vE ' 0+ -> 0+ ' >dump",
               name);
        struct csv rows = csv_parse(run_ok("cganalyze branches -b --idle --format csv"));
        double missed = 0;
        for (size_t i = 0; i < rows.rows; i++)
            missed += strtod(csv_text(&rows, i, "mispredicted_pct"), nullptr) / 100 *
                      (double)csv_number(&rows, i, "self");
        assert_int_equal(csv_sum(&rows, "self", nullptr, nullptr),
                         strtoull(run_ok("wc -l <dump"), 0, 10));
        assert_near(missed, strtod(run("grep -c 'cycles M' dump").out, nullptr), 1);
        run_ok("cganalyze branches --ipc && cganalyze annotate branches");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ipc_sums_every_block_inside_a_function),
        cmocka_unit_test(annotate_shows_each_block),
        cmocka_unit_test(filtered_branches_make_no_blocks),
        cmocka_unit_test(ipc_names_the_binary_that_it_lacks),
        cmocka_unit_test(branches_are_weighed_with_their_mispredictions),
        cmocka_unit_test(sampled_cycles_and_instructions_give_a_ratio),
        cmocka_unit_test(with_neither_it_says_what_to_record),
        cmocka_unit_test(recorded_branches_are_those_that_perf_dumps),
    };
    return RUN_TESTS(tests);
}
