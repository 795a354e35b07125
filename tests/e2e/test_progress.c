// What a pseudo-terminal shows while cganalyze is kept waiting.
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/clock.h"
#include "src/file.h"
#include "src/parse.h"
#include "tests/support/machine_code.h"
#include "tests/support/view_calls.h"

#define PATIENCE_MS 20000
#define REDRAWS 3

struct terminal {
    int fd;
    pid_t child;
    struct buffer shown;
};

static struct terminal terminal_start(const char *command) {
    struct terminal terminal = {};
    terminal.child = forkpty(&terminal.fd, nullptr, nullptr, nullptr);
    assert_true(terminal.child >= 0);
    if (!terminal.child) {
        setenv("TERM", "xterm", 1);
        execlp("bash", "bash", "-c", command, nullptr);
        _exit(127);
    }
    return terminal;
}

// False once the command has ended.
static bool terminal_read(struct terminal *terminal) {
    if (poll(&(struct pollfd){terminal->fd, POLLIN}, 1, PATIENCE_MS) != 1)
        fail_msg("the terminal stays silent after: %s", buffer_string(&terminal->shown));
    ssize_t size = read(terminal->fd, buffer_room(&terminal->shown, KIB), KIB);
    terminal->shown.size += size > 0 ? (size_t)size : 0;
    return size > 0;
}

// Waits for some drawings of the phase. Returns the longest silence after the first of any phase.
static uint64_t await_phase(struct terminal *terminal, const char *phase) {
    uint64_t longest = 0, last = 0;
    for (unsigned drawings = 0; drawings < REDRAWS;) {
        size_t before = terminal->shown.size;
        if (!terminal_read(terminal))
            fail_msg("no '%s' in: %s", phase, buffer_string(&terminal->shown));
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        longest = max_u64(longest, last ? now - last : 0);
        last = now;
        drawings += strstr(buffer_string(&terminal->shown) + before, phase) != nullptr;
    }
    return longest;
}

// Returns what follows the last wiping of the bar.
static const char *terminal_finish(struct terminal *terminal) {
    while (terminal_read(terminal))
        continue;
    int status;
    assert_int_equal(waitpid(terminal->child, &status, 0), terminal->child);
    assert_int_equal(status, 0);
    close(terminal->fd);
    const char *rest = arena_format(test_arena(), "%s", buffer_string(&terminal->shown));
    buffer_deinit(&terminal->shown);
    for (const char *wipe; (wipe = strstr(rest, WIPE_LINE));)
        rest = wipe + strlen(WIPE_LINE);
    return rest;
}

static void write_trace() {
    struct program program = build_loops("x86_64");
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    synthetic_program(trace, &program);
    uint64_t ip = run_time_address(&program, vaddr_of("loops", "hot"));
    synthetic_sample(trace, (struct synthetic_sample){
                                .time = NS_PER_SECOND, .pid = CODE_PID, .ip = ip, .period = 1});
    synthetic_finish(trace);
    run_ok("llvm-strip -g loops");
}

// A busy machine can hold up any one attempt. The bar tells its own age.
static void a_slow_input_is_never_silent_for_half_a_second(void **state) {
    write_trace();
    run_ok("mkfifo slow");
    for (int attempt = 0; attempt < 10; attempt++) {
        int input = open("slow", O_RDWR | O_CLOEXEC);
        struct terminal terminal = terminal_start("cganalyze --stdio - <slow");
        uint64_t longest = await_phase(&terminal, " s\033[K");
        const char *first = buffer_string(&terminal.shown);
        double first_age = strtod(first + strcspn(first, "0123456789"), nullptr);
        run_ok("cat trace.cgz >slow");
        close(input);
        assert_true(has_prefix(terminal_finish(&terminal), "# "));
        if (first_age < 0.5 && longest < NS_PER_SECOND / 2)
            return;
    }
    fail_msg("the bar came late, or stood still, every time");
}

// Takes connections, and answers none until it is closed.
static int listen_as_debuginfod() {
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(fd, (struct sockaddr *)&address, size) || listen(fd, 8) ||
        getsockname(fd, (struct sockaddr *)&address, &size))
        skip_because("it needs a loopback address");
    skip_unless("libdebuginfod is not installed",
                "PATH=$PATH:/sbin ldconfig -p | grep libdebuginfod");
    setenv("DEBUGINFOD_URLS",
           arena_format(test_arena(), "http://127.0.0.1:%d", ntohs(address.sin_port)), 1);
    setenv("no_proxy", "127.0.0.1", 1);
    return fd;
}

static void a_stalled_step_is_named_even_in_views_that_stream(void **state) {
    static const char *const calls[][3] = {
        {"cganalyze annotate --debuginfod --stdio", "Annotating", "== hot in loops"},
        {"cganalyze script --inline --debuginfod --stdio", "Writing samples", " hot"},
        {"PAGER='sed s/^/paged:/' cganalyze script --inline --debuginfod", "Writing samples",
         "paged:"},
        {"cganalyze script --inline --debuginfod | cat", "Writing samples", " hot"}};
    write_trace();
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        run_ok("rm -rf .cache");
        int server = listen_as_debuginfod();
        struct terminal terminal = terminal_start(calls[i][0]);
        await_phase(&terminal, calls[i][1]);
        close(server);
        const char *result = terminal_finish(&terminal);
        assert_contains(result, calls[i][2]);
        assert_lacks(result, calls[i][1]);
    }
}

static void debuginfod_is_asked_only_on_request_and_soon_given_up(void **state) {
    write_trace();
    AUTO_CLOSE int server = listen_as_debuginfod();
    run_ok("rm -rf .cache; cganalyze annotate && cganalyze --inline && cganalyze --debuginfod");
    assert_int_equal(poll(&(struct pollfd){server, POLLIN}, 1, 0), 0);
    struct outcome outcome = run("timeout 30 cganalyze --inline --debuginfod");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, " hot\n");
    assert_contains(outcome.err, "debuginfod: asking for loops");
    assert_contains(outcome.err, "going on without it");
}

static void every_view_names_its_phases_to_the_end(void **state) {
    write_trace();
    vector_for_each (call, view_calls()) {
        struct outcome outcome = run("cganalyze %s trace.cgz %s --progress -o result", *call,
                                     has_prefix(*call, "diff") ? "trace.cgz" : "");
        if (outcome.status) // It needs switches.
            continue;
        assert_contains(outcome.err, "Replaying tasks");
        assert_contains(outcome.err, "Writing");
    }
    assert_contains(run("cganalyze annotate --progress").err, "Annotating [");
    assert_contains(run("cganalyze --ipc --progress").err, "Computing IPC [");
    assert_lacks(run("cganalyze annotate").err, "Annotating");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_input_is_never_silent_for_half_a_second),
        cmocka_unit_test(a_stalled_step_is_named_even_in_views_that_stream),
        cmocka_unit_test(debuginfod_is_asked_only_on_request_and_soon_given_up),
        cmocka_unit_test(every_view_names_its_phases_to_the_end),
    };
    return RUN_TESTS(tests);
}
