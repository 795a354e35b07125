// The inference of throttling, against a simulated kernel that knows why each thread waited.
#include "tests/support/bandwidth.h"
#include "tests/support/csv.h"

#define SEEDS 3

// CPUs, quota, period, and the threads of the victim and of the hog.
static const struct bandwidth_case plays[] = {
    {1, 20, 100, {1}},
    {1, 20, 100, {1}, {1}},
    {1, 10, 100, {1}, {6}},
    {1, 45, 100, {1}, {1}},
    {1, 80, 100, {1}, {1}},
    {1, 20, 100, {4}, {2}},
    {4, 50, 100, {4}, {4}},
    {4, 50, 100, {12}, {2}},
    {1, 20, 100, {1, 40, 500}, {1}},
    {2, 30, 100, {8, 2, 10}, {2}},
    {2, 40, 100, {8, 1, 20}, {4, 10, 10}},
    {2, 20, 100, {8, 1, 20}, {4, 10, 10}},
    {4, 40, 100, {6, 3, 10}, {8}},
    {1, 2, 10, {1}, {1}},
    {2, 30, 100, {2}, {4}, .poll_ms = 1000},
};

// After the pod's quota come the sibling's threads, and whether it is the one to look at.
static const struct bandwidth_case nested_plays[] = {
    {1, 20, 100, {1}, {1}, .pod_quota_ms = 20},
    {1, 20, 100, {1}, .pod_quota_ms = 20},
    {1, 20, 100, {4}, {2}, .pod_quota_ms = 20},
    {4, 50, 100, {8}, {4}, .pod_quota_ms = 50},
    {1, 10, 100, {1}, {1}, .pod_quota_ms = 30, {1}},
    {1, 10, 100, {1}, {1}, .pod_quota_ms = 30, {1}, true},
    {1, 15, 100, {1}, {1}, .pod_quota_ms = 40, {1}},
    {1, 15, 100, {1}, {1}, .pod_quota_ms = 40, {1}, true},
    {2, 20, 100, {4, 2, 10}, {2}, .pod_quota_ms = 50, {4}},
    {2, 20, 100, {4, 2, 10}, {2}, .pod_quota_ms = 50, {4}, true},
    {1, 10, 100, {1}, {1}, .pod_quota_ms = 90, {1}, true},
};

struct finding {
    struct bandwidth_truth truth;
    double all_ms, throttled_ms, hog_ms, undetermined_ms;
};

static struct finding examine(struct bandwidth_case play) {
    struct bandwidth_truth truth = simulate_bandwidth("trace.cgz", &play);
    struct csv rows = csv_parse(run_ok("cganalyze neighbours -G /pod/%s --format csv",
                                       play.watches_sibling ? "sibling" : "victim"));
    struct finding found = {truth, (double)csv_sum(&rows, "wait_ns", nullptr, nullptr) / 1e6,
                            (double)csv_sum(&rows, "wait_ns", "culprit", "[throttled]") / 1e6,
                            (double)(csv_sum(&rows, "wait_ns", "culprit", "/hog") +
                                     csv_sum(&rows, "wait_ns", "culprit", "/pod/sibling") +
                                     csv_sum(&rows, "wait_ns", "culprit", "/pod/victim")) /
                                1e6,
                            (double)csv_sum(&rows, "wait_ns", "culprit", "[undetermined]") / 1e6};
    assert_near(found.all_ms, truth.throttled_ms + truth.behind_hog_ms + truth.behind_self_ms, 1);
    return found;
}

// Errors are shares of all the victim's waiting.
static void check_plays(const struct bandwidth_case *cases, size_t count, bool by_task,
                        double wrong_blame, double undetermined) {
    for (size_t i = 0; i < SEEDS * count; i++) {
        struct bandwidth_case play = cases[i / SEEDS];
        play.by_task = by_task;
        play.seed = i % SEEDS;
        struct finding found = examine(play);
        assert_true(found.hog_ms <= found.truth.behind_hog_ms + wrong_blame * found.all_ms);
        assert_true(found.throttled_ms <= found.truth.throttled_ms + wrong_blame * found.all_ms);
        assert_true(found.undetermined_ms <= undetermined * found.all_ms);
    }
}

static void stacks_that_show_throttling_tell_it_from_a_hog(void **state) {
    check_plays(plays, ARRAY_SIZE(plays), true, 0.02, 0.01);
}

static void without_them_cpu_stat_and_the_periods_do(void **state) {
    check_plays(plays, ARRAY_SIZE(plays), false, 0.05, 0.2);
}

static void nested_quotas_each_hold_a_thread_up(void **state) {
    check_plays(nested_plays, ARRAY_SIZE(nested_plays), true, 0.03, 0.01);
    check_plays(nested_plays, ARRAY_SIZE(nested_plays), false, 0.05, 0.3);
}

static void a_quota_that_never_bites_gets_no_blame(void **state) {
    for (int by_task = 0; by_task < 2; by_task++) {
        struct finding found =
            examine((struct bandwidth_case){1, 80, 100, {1}, {3}, .by_task = by_task});
        assert_near(found.hog_ms, found.all_ms, 0);
    }
}

static void an_unlisted_quota_shows_beside_an_idle_cpu(void **state) {
    for (int by_task = 0; by_task < 2; by_task++) {
        struct finding found = examine(
            (struct bandwidth_case){1, 20, 100, {1}, .by_task = by_task, .hides_quota = true});
        assert_near(found.throttled_ms, found.truth.throttled_ms, 100);
    }
}

static void an_unlisted_quota_beside_a_hog_is_undetermined(void **state) {
    const struct bandwidth_case hidden[] = {
        {1, 20, 100, {1}, {1}, .by_task = true, .hides_quota = true},
        {2, 20, 100, {2}, {1}, .hides_quota = true},
    };
    for (size_t i = 0; i < ARRAY_SIZE(hidden); i++) {
        struct finding found = examine(hidden[i]);
        assert_true(found.hog_ms <= found.truth.behind_hog_ms);
        assert_true(found.undetermined_ms > 1000);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_that_show_throttling_tell_it_from_a_hog),
        cmocka_unit_test(without_them_cpu_stat_and_the_periods_do),
        cmocka_unit_test(nested_quotas_each_hold_a_thread_up),
        cmocka_unit_test(a_quota_that_never_bites_gets_no_blame),
        cmocka_unit_test(an_unlisted_quota_shows_beside_an_idle_cpu),
        cmocka_unit_test(an_unlisted_quota_beside_a_hog_is_undetermined),
    };
    return RUN_TESTS(tests);
}
