#include "analyzer/symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/clock.h"
#include "src/memory.h"
#include "src/progress.h"

// Loaded on demand: with its HTTP and TLS libraries it takes longer to load than a report to run.
#define LIBRARY "libdebuginfod.so.1"
// In place of the client's 90 seconds, tried three times.
#define TIMEOUT_SECONDS "5"
#define REPORT_EVERY_NS (2 * NS_PER_SECOND)

typedef int progress_function(void *client, long done, long total);

struct debuginfod {
    void *client;
    void (*end)(void *client);
    int (*find_debuginfo)(void *client, const char *id, int id_size, char **path);

    pthread_mutex_t lock;
    bool stalled;
    const char *name; // Of the binary whose file is on its way.
    uint64_t next_report;
};

// A progress bar may be on the line.
static void say(const char *line) {
    flockfile(stderr);
    if (isatty(STDERR_FILENO))
        fputs(WIPE_LINE, stderr);
    print_diagnostic(line);
    funlockfile(stderr);
}

static int report_progress(void *client, long done, long total) {
    void *(*get_user_data)(void *) = dlsym(RTLD_DEFAULT, "debuginfod_get_user_data");
    struct debuginfod *servers = get_user_data(client);
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < servers->next_report)
        return 0;
    servers->next_report = now + REPORT_EVERY_NS;
    AUTO_FREE char *line = total > 0
                               ? string_format("debuginfod: %s: %ld of %ld KiB", servers->name,
                                               done / (long)KIB, total / (long)KIB)
                               : string_format("debuginfod: asking for %s", servers->name);
    say(line);
    return 0;
}

struct error *debuginfod_create(struct debuginfod **result) {
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !*urls)
        return error_create("--debuginfod needs a server in the variable DEBUGINFOD_URLS");
    setenv("DEBUGINFOD_TIMEOUT", TIMEOUT_SECONDS, false);
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_GLOBAL);
    if (!library || !dlsym(library, "debuginfod_set_user_data"))
        return error_create("--debuginfod needs " LIBRARY "; install libdebuginfod1");
    void *(*begin)() = dlsym(library, "debuginfod_begin");
    void (*set_user_data)(void *, void *) = dlsym(library, "debuginfod_set_user_data");
    void (*set_progress)(void *, progress_function *) = dlsym(library, "debuginfod_set_progressfn");
    struct debuginfod *servers = allocate_zeroed(1, sizeof *servers);
    servers->client = must_have(begin());
    servers->end = dlsym(library, "debuginfod_end");
    servers->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
    set_user_data(servers->client, servers);
    set_progress(servers->client, report_progress);
    *result = servers;
    return nullptr;
}

void debuginfod_destroy(struct debuginfod *servers) {
    if (servers)
        servers->end(servers->client);
    free(servers);
}

static char *ask(struct debuginfod *servers, const char *build_id, const char *name) {
    servers->name = name;
    servers->next_report = clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND / 2;
    char *path = nullptr;
    int result = servers->find_debuginfo(servers->client, build_id, 0, &path);
    if (result >= 0) {
        close(result);
        return path;
    }
    if (result != -ENOENT) {
        servers->stalled = true;
        AUTO_FREE char *line =
            string_format("debuginfod: %s; going on without it", strerror(-result));
        say(line);
    }
    return nullptr;
}

char *debuginfod_fetch(struct debuginfod *servers, const char *build_id, const char *name) {
    pthread_mutex_lock(&servers->lock);
    char *path = servers->stalled ? nullptr : ask(servers, build_id, name);
    pthread_mutex_unlock(&servers->lock);
    return path;
}
