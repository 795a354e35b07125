// Runs the commands of the walk-throughs in docs/, as they stand there.
#include "tests/support/cgroups.h"

static char *follow(const char *page) {
    skip_without_root();
    run_ok("awk '/^```/ { inside = $0 == \"```sh\"; next } inside' " SOURCE_DIR
           "/docs/%s.md >steps "
           "&& ln -sfn " SOURCE_DIR "/tests tests",
           page);
    return run_ok("unshare -pf --mount-proc bash -eo pipefail steps");
}

static void why_is_it_slow(void **state) {
    char *out = follow("why-slow");
    assert_contains(out, "[.] hot\n");
    assert_contains(out, "--heavy\n");
    assert_contains(out, "for (volatile int i");
    assert_contains(run_ok("cat flame.html"), "\"heavy\"");
}

static void why_is_it_waiting(void **state) {
    char *out = follow("why-waiting");
    assert_contains(out, "acquire < contender");
    assert_contains(out, "woken from:");
}

static void which_container_is_noisy(void **state) {
    run_in_cgroups("true");
    char *out = follow("noisy-neighbour");
    assert_contains(out, "/demo/api  [throttled]\n");
    assert_contains(out, "/demo/web  /demo/batch\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(why_is_it_slow),
        cmocka_unit_test(why_is_it_waiting),
        cmocka_unit_test(which_container_is_noisy),
    };
    return RUN_TESTS(tests);
}
