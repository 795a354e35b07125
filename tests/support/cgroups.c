#include "tests/support/cgroups.h"

#include <stdio.h>
#include <unistd.h>

#define PRELUDE "export CG=%s; . " SOURCE_DIR "/tests/support/cgroups.sh; "

const char *scratch_cgroup() {
    return arena_format(test_arena(), "/cgtrace-test-%d", getpid());
}

const char *scratch_cgroup_path(const char *name) {
    return arena_format(test_arena(), "%s/%s", scratch_cgroup(), name);
}

char *run_in_cgroups(const char *format, ...) {
    skip_without_root();
    const char *root = scratch_cgroup();
    if (run(PRELUDE "test -n \"$V2\" && make_root", root).status) {
        run(PRELUDE "remove_cgroup ''", root);
        skip_because("it needs to make cgroups, with the cpu controller and in the v2 hierarchy");
    }
    FILE *script = must_have(fopen("script.sh", "we"));
    fprintf(script, PRELUDE "set -e\n", root);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(script, format, arguments);
    va_end(arguments);
    fclose(script);
    struct outcome outcome = run("unshare -pf --mount-proc --kill-child bash script.sh");
    run_ok(PRELUDE "remove_cgroup ''", root);
    if (outcome.status)
        fail_msg("status %d from the script:\n%s", outcome.status, outcome.err);
    return outcome.out;
}
