#include "analyzer/hist/chance.h"
#include "tests/support/testing.h"

static double chance(double a, double of_a, double b, double of_b) {
    return chance_of_difference((struct proportion){a, of_a}, (struct proportion){b, of_b});
}

static void small_counts_get_the_exact_tail(void **state) {
    // Of the 70 ways to pick four cups of eight, one has all four right, and 16 have three.
    assert_near(chance(4, 4, 0, 4), 2.0 / 70, 1e-12);
    assert_near(chance(1, 4, 3, 4), 2.0 * 17 / 70, 1e-12);
    // Five samples that all fall on one of two long traces.
    assert_near(chance(0, 1e6, 5, 1e6), 2.0 / 32, 1e-5);
    assert_near(chance(10, 100, 20, 200), 1, 0);
    assert_near(chance(0, 0, 5, 9), 1, 0);
    assert_near(chance(7, 7, 9, 9), 1, 0);
}

static void large_counts_agree_with_the_normal_curve(void **state) {
    // Both are 1.96 standard deviations, one on each side of the change of method.
    assert_near(chance(38000 - 191, 76000, 38000 + 192, 76000), 0.05, 0.001);
    assert_near(chance(42000 - 201, 84000, 42000 + 201, 84000), 0.05, 0.001);
    assert_near(chance(1e18, 1e19, 2e18, 1e19), 0, 0);
}

static void a_finding_must_stand_out_among_all_rows(void **state) {
    assert_near(highest_telling_chance((double[]){0.9, 0.004, 0.5, 0.003}, 4, 0.01), 0.004, 0);
    assert_true(highest_telling_chance((double[]){0.9, 0.6, 0.5, 0.003}, 4, 0.01) < 0);
}

static void equal_profiles_seldom_have_a_finding(void **state) {
    enum {
        ROWS = 60,
        SAMPLES = 2000,
        TRIALS = 500
    };
    uint64_t seed = 1;
    int with_finding = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double counts[2][ROWS] = {}, chances[ROWS];
        for (int i = 0; i < 2 * SAMPLES; i++)
            counts[i % 2][random_below(&seed, 1 + random_below(&seed, ROWS))]++;
        for (int row = 0; row < ROWS; row++)
            chances[row] = chance(counts[0][row], SAMPLES, counts[1][row], SAMPLES);
        with_finding += highest_telling_chance(chances, ROWS, 0.01) >= 0;
    }
    assert_in_range(with_finding, 0, TRIALS / 100);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_counts_get_the_exact_tail),
        cmocka_unit_test(large_counts_agree_with_the_normal_curve),
        cmocka_unit_test(a_finding_must_stand_out_among_all_rows),
        cmocka_unit_test(equal_profiles_seldom_have_a_finding),
    };
    return RUN_TESTS(tests);
}
