#include "tests/support/testing.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/kernel_abi.h"
#include "src/file.h"
#include "src/hash.h"

static char scratch_folder[] = "/tmp/cgtrace-test-XXXXXX";

struct arena *test_arena() {
    static struct arena arena;
    return &arena;
}

void enter_scratch_folder() {
    // If there is no standard input, the file for a command's output would get its number.
    if (fcntl(STDIN_FILENO, F_GETFD) < 0)
        open("/dev/null", O_RDONLY);
    // Others may enter, for the tests that run as an ordinary user.
    if (!mkdtemp(scratch_folder) || chmod(scratch_folder, 0755) || chdir(scratch_folder)) {
        perror(scratch_folder);
        exit(EXIT_FAILURE);
    }
    const char *path = arena_format(test_arena(), "%s/bin:%s/tests/workloads:%s", BUILD_DIR,
                                    BUILD_DIR, getenv("PATH"));
    setenv("PATH", path, 1);
    if (getenv("HOME")) // rustup would find no compiler in the new home.
        setenv("RUSTUP_HOME", arena_format(test_arena(), "%s/.rustup", getenv("HOME")), 0);
    setenv("HOME", scratch_folder, 1); // Keeps perf's build-id cache out of the real one.
    setenv("LC_ALL", "C", 1);
    unsetenv("DEBUGINFOD_URLS");
    if (getenv("CG_ONLY"))
        cmocka_set_test_filter(getenv("CG_ONLY"));
}

int leave_scratch_folder(int failures) {
    return run("rm -rf '%s'", scratch_folder).status || failures;
}

static char *contents_of(FILE *file) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    assert_true(read_to_end(fileno(file), SIZE_MAX, &contents));
    fclose(file);
    return arena_copy_string(test_arena(), buffer_string(&contents), contents.size);
}

static struct outcome run_command(const char *command) {
    FILE *out = must_have(tmpfile());
    FILE *err = must_have(tmpfile());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
    posix_spawn_file_actions_addclose(&actions, fileno(out));
    posix_spawn_file_actions_addclose(&actions, fileno(err));
    const char *words[] = {"bash", "-o", "pipefail", "-c", command, nullptr};
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, "bash", &actions, nullptr, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    return (struct outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            contents_of(out), contents_of(err)};
}

struct outcome run(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *command = string_vformat(format, arguments);
    va_end(arguments);
    return run_command(command);
}

char *run_ok(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *command = string_vformat(format, arguments);
    va_end(arguments);
    struct outcome outcome = run_command(command);
    if (outcome.status)
        fail_msg("status %d from: %s\n%s", outcome.status, command, outcome.err);
    return outcome.out;
}

void skip_because(const char *reason) {
    print_message("skipped: %s\n", reason);
    skip();
}

void skip_unless(const char *reason, const char *command) {
    if (run_command(command).status)
        skip_because(reason);
}

void skip_without_program(const char *name) {
    skip_unless(arena_format(test_arena(), "%s is not installed", name),
                arena_format(test_arena(), "command -v %s", name));
}

void skip_without_perf() {
    skip_unless("perf cannot record here", "perf record -q -o probe.data -e cpu-clock true");
}

void skip_without_flamegraph() {
    skip_unless("flamegraph.pl is not installed", "test -f " FLAMEGRAPH);
}

static bool can_open_clock(pid_t pid, int cpu, bool exclude_kernel) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .disabled = 1,
                                   .exclude_kernel = exclude_kernel};
    AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
    return fd >= 0;
}

void skip_without_perf_events() {
    if (!can_open_clock(0, -1, true))
        skip_because("the kernel refuses perf_event_open");
}

void skip_without_root() {
    if (geteuid() != 0 || !can_open_clock(-1, 0, false))
        skip_because("it needs root, and the right to watch whole CPUs");
    skip_unless("the kernel refuses new namespaces", "unshare -pf --mount-proc true");
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line) {
    if ((strstr(text, part) != nullptr) == wanted)
        return;
    fprintf(stderr, "%s \"%s\" in:\n%.8000s\n", wanted ? "missing" : "unwanted", part, text);
    _fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    fprintf(stderr, "%.10g is not within %.10g of %.10g\n", actual, tolerance, expected);
    _fail(file, line);
}

void check_ok(struct error *error, const char *file, int line) {
    if (!error)
        return;
    fprintf(stderr, "failed: %s\n", error->message);
    _fail(file, line);
}

void check_fails(struct error *error, const char *part, const char *file, int line) {
    check_contains(error ? error->message : "(it succeeded)", part, true, file, line);
    error_destroy(error);
}

uint64_t random_below(uint64_t *state, uint64_t limit) {
    ++*state;
    return hash_bytes(state, sizeof *state) % limit;
}
