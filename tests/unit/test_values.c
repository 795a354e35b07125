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

static void so_does_any_other_number(void **state) {
    const double odd_ones[] = {-1, -0.0, 0.5, 2.5, 0.0005, 9999999.9996, 1e7, 1e15};
    uint64_t seed = 1;
    for (size_t i = 0; i < 200000; i++) {
        int decimals = (int)(i % 5);
        double number = i / 5 < ARRAY_SIZE(odd_ones)
                            ? odd_ones[i / 5]
                            : (double)random_below(&seed, UINT64_C(1) << i % 37) / 2000;
        AUTO_FREE char *expected = string_format("%.*f ms", decimals, number);
        struct short_text text = decimal_text(number, decimals, " ms");
        assert_string_equal(text.text, expected);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_reads_as_printf_writes_it),
        cmocka_unit_test(so_does_any_other_number),
    };
    return RUN_TESTS(tests);
}
