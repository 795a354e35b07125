// What every test program includes: cmocka, and a shell in a scratch folder.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "src/arena.h"
#include "src/error.h"

// Runs the tests in a new folder that is removed afterwards, with our programs and the workloads
// first on PATH. CG_ONLY=pattern runs some of them.
#define RUN_TESTS(tests)                                                                           \
    (enter_scratch_folder(), leave_scratch_folder(cmocka_run_group_tests(tests, nullptr, nullptr)))
void enter_scratch_folder();
int leave_scratch_folder(int failures);

// Memory that lasts until the program ends.
struct arena *test_arena();

struct outcome {
    int status; // 128 plus the signal, if one ended it.
    char *out;
    char *err;
};

// Runs a bash command, with pipefail and no standard input.
struct outcome run(const char *format, ...) PRINTF_LIKE(1, 2);
// The same, for a command that must succeed. Returns its standard output.
char *run_ok(const char *format, ...) PRINTF_LIKE(1, 2);

// Each says why and skips the test.
void skip_because(const char *reason);
void skip_unless(const char *reason, const char *command);
void skip_without_program(const char *name);
void skip_without_perf();
#define FLAMEGRAPH "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
void skip_without_flamegraph();
void skip_without_perf_events();
// Needs the right to watch whole CPUs, and to make namespaces and cgroups.
void skip_without_root();

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
#define assert_near(actual, expected, tolerance)                                                   \
    check_near((double)(actual), (double)(expected), (double)(tolerance), __FILE__, __LINE__)
#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
// The call must fail with a message that contains `part`.
#define assert_fails(call, part) check_fails(call, part, __FILE__, __LINE__)

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *file, int line);
void check_ok(struct error *error, const char *file, int line);
void check_fails(struct error *error, const char *part, const char *file, int line);

// The next number of a seeded sequence, below `limit`.
uint64_t random_below(uint64_t *state, uint64_t limit);
