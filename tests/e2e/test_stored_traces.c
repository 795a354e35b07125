// Traces that earlier releases wrote. These need nothing of the kernel.
#include "tests/support/csv.h"

static void each_gives_what_it_always_gave(void **state) {
    assert_string_equal(run_ok("cd " SOURCE_DIR "/testdata && for trace in *.cgz; do "
                               "./results $trace | diff ${trace%%.cgz}.txt - && echo $trace; done"),
                        "host.cgz\nsplit.cgz\nwaiter.cgz\nwaiter.kind8.cgz\nwaiter.kind9.cgz\n");
}

static void the_stored_split_is_three_to_one(void **state) {
    char *folded = run_ok("cganalyze " SOURCE_DIR "/testdata/split.cgz --format folded");
    assert_near(folded_share(folded, ";main;heavy;hot"), 0.75, 0.02);
    assert_near(folded_share(folded, ";main;light;hot"), 0.25, 0.02);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gives_what_it_always_gave),
        cmocka_unit_test(the_stored_split_is_three_to_one),
    };
    return RUN_TESTS(tests);
}
