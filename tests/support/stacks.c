#include "tests/support/stacks.h"

#include "src/intern.h"
#include "tests/support/testing.h"

#define FIRST_PID 100

static void add_line(struct synthetic *trace, char *line, uint32_t number, struct interner *comms,
                     struct interner *functions) {
    char *weight = strrchr(line, ' ');
    *weight = 0;
    uint32_t pid = FIRST_PID + intern_string(comms, strsep(&line, ";"));
    AUTO_VECTOR u64_vector from_root = {};
    while (line)
        vector_push(&from_root, SYNTHETIC_FUNCTION(intern_string(functions, strsep(&line, ";"))));
    AUTO_VECTOR u64_vector chain = {};
    vector_push(&chain, PERF_CONTEXT_USER);
    for (size_t i = from_root.count; i--;)
        vector_push(&chain, from_root.items[i]);
    synthetic_sample(trace,
                     (struct synthetic_sample){.cpu = number % 2,
                                               .time = NS_PER_SECOND + number * 100 * NS_PER_MS,
                                               .pid = pid,
                                               .ip = chain.items[1],
                                               .period = strtoull(weight + 1, nullptr, 10),
                                               .chain = {chain.items, chain.count}});
}

void write_stacks(const char *path, const char *folded) {
    struct synthetic *trace = synthetic_create(path);
    synthetic_clock(trace);
    struct interner *comms = interner_create(0);
    struct interner *functions = interner_create(0);
    AUTO_FREE char *copy = string_copy(folded);
    char *rest = copy;
    uint32_t number = 0;
    for (char *line; (line = strtok_r(rest, "\n", &rest));)
        add_line(trace, line, number++, comms, functions);

    AUTO_FREE const char **names = allocate_zeroed(interner_count(functions) + 1, sizeof *names);
    for (uint32_t i = 0; i < interner_count(functions); i++)
        names[i] = interned_string(functions, i);
    for (uint32_t i = 0; i < interner_count(comms); i++) {
        synthetic_comm(trace, 0, FIRST_PID + i, FIRST_PID + i, interned_string(comms, i));
        synthetic_functions(trace, FIRST_PID + i, names);
    }
    interner_destroy(comms);
    interner_destroy(functions);
    synthetic_finish(trace);
}

void write_random_stacks(const char *path, unsigned count) {
    CLEANUP(buffer_deinit) struct buffer stacks = {};
    uint64_t seed = 1;
    for (unsigned line = 0; line < count; line++) {
        buffer_format(&stacks, "task%d", (int)random_below(&seed, 4));
        for (int depth = 0; depth < 6; depth++)
            buffer_format(&stacks, ";function%d", (int)random_below(&seed, 300));
        buffer_append_string(&stacks, " 3\n");
    }
    write_stacks(path, buffer_string(&stacks));
}
