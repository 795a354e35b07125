#include "tests/support/testing.h"

#include "analyzer/output/values.h"

static void a_share_reads_as_printf_writes_it(void **state) {
    for (uint64_t part = 0; part <= 50000; part++) {
        for (uint64_t whole = 39999; whole <= 40000; whole++) {
            double percent = percent_of(part, whole);
            AUTO_FREE char *expected = string_format(part % 3 ? "%.2f%%" : "%.2f", percent);
            struct short_text share = percent_text(percent, part % 3);
            assert_string_equal(share.text, expected);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_share_reads_as_printf_writes_it)};
    return RUN_TESTS(tests);
}
