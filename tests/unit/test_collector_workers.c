// What a collector does with the stacks of a binary that another thread is loading.
#include "tests/support/testing.h"

#include <unistd.h>

#include "analyzer/replay/collector.h"
#include "analyzer/symbols/binary.h"
#include "tests/support/synthetic.h"

#define PID 7
#define SLOW_START 0x1000000
#define QUICK_START 0x2000000
#define SAMPLES 200000
#define PERIOD 3

struct scene {
    struct catalog catalog;
    struct replay *replay;
    struct binary *slow;
    pthread_barrier_t step;
    uint64_t through_slow, only_quick;
};

// Every stack is distinct, and one in `spacing` is called from the slow binary.
static void write_trace(size_t spacing) {
    struct synthetic *trace = synthetic_create("trace.cgz");
    uint32_t event = synthetic_clock(trace);
    const struct mapping_record files[] = {
        {SLOW_START, MIB, .path = "/absent/slow", .executable = true},
        {QUICK_START, MIB, .path = "/absent/quick", .executable = true}};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        synthetic_sideband(trace,
                           (struct sideband){PERF_RECORD_MMAP, 0, PID, PID, .mapping = files[i]});
    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t ip = QUICK_START + i, caller = (i % spacing ? QUICK_START : SLOW_START) + 9;
        synthetic_sample(trace,
                         (struct synthetic_sample){event, 0, 1 + i, PID, PID, ip, PERIOD,
                                                   .chain = WORDS(PERF_CONTEXT_USER, ip, caller)});
    }
    synthetic_finish(trace);
}

static void add_stack(void *argument, unsigned worker, const struct weighted_stack *stack) {
    struct scene *scene = argument;
    assert_int_equal(stack->depth, 2);
    const char *caller =
        catalog_name(&scene->catalog, catalog_frame(&scene->catalog, stack->frames[1])->dso);
    if (strcmp(caller, "slow") == 0) {
        scene->through_slow += stack->amount.weight;
    } else {
        assert_string_equal(caller, "quick");
        scene->only_quick += stack->amount.weight;
    }
}

static void *load_until_all_is_read(void *argument) {
    struct scene *scene = argument;
    pthread_mutex_lock(&scene->slow->names_loaded.lock);
    pthread_barrier_wait(&scene->step);
    pthread_barrier_wait(&scene->step);
    pthread_mutex_unlock(&scene->slow->names_loaded.lock);
    return nullptr;
}

static void *load_for_a_while(void *argument) {
    struct scene *scene = argument;
    pthread_mutex_lock(&scene->slow->names_loaded.lock);
    pthread_barrier_wait(&scene->step);
    usleep(500000);
    pthread_mutex_unlock(&scene->slow->names_loaded.lock);
    pthread_barrier_wait(&scene->step);
    return nullptr;
}

static void assert_all_is_counted(size_t spacing, void *(*load)(void *)) {
    write_trace(spacing);
    struct scene scene = {};
    const struct selection selection = {};
    const struct symbol_options options = {};
    const struct workers workers = {1};
    catalog_init(&scene.catalog);
    assert_ok(
        replay_open("trace.cgz", &selection, &options, &scene.catalog, &workers, &scene.replay));
    const struct layout *layout = history_find_task(&scene.replay->history, PID, PID, 1).layout;
    scene.slow = layout_find(layout, SLOW_START)->placement.binary;
    struct sample_reader *reader;
    assert_ok(sample_reader_create(scene.replay, NEED_STACKS, &reader));
    struct collector *collector =
        collector_create(scene.replay, NEED_STACKS, (struct stack_sink){add_stack, &scene}, 0);

    pthread_t loader;
    pthread_barrier_init(&scene.step, nullptr, 2);
    assert_int_equal(pthread_create(&loader, nullptr, load, &scene), 0);
    pthread_barrier_wait(&scene.step);
    for (size_t chunk = 0; chunk < scene.replay->trace->chunks.count; chunk++)
        sample_reader_read(reader, chunk, 0, collector_add, collector);
    pthread_barrier_wait(&scene.step);
    collector_flush(collector);
    pthread_join(loader, nullptr);

    assert_int_equal(scene.through_slow, PERIOD * (SAMPLES / spacing));
    assert_int_equal(scene.through_slow + scene.only_quick, PERIOD * SAMPLES);
    collector_destroy(collector);
    sample_reader_destroy(reader);
    replay_destroy(scene.replay);
    catalog_deinit(&scene.catalog);
}

static void a_few_are_kept_while_it_reads_on(void **state) {
    assert_all_is_counted(100, load_until_all_is_read);
}

static void with_too_many_it_waits(void **state) {
    assert_all_is_counted(1, load_for_a_while);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_are_kept_while_it_reads_on),
        cmocka_unit_test(with_too_many_it_waits),
    };
    return RUN_TESTS(tests);
}
