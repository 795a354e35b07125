#include "tests/support/testing.h"

#include <time.h>

#include "analyzer/replay/moment.h"

// 2027-01-02T12:00:05Z
#define NOON (UINT64_C(1798891205) * NS_PER_SECOND)

static void expect(const char *text, int kind, uint64_t from, uint64_t to) {
    struct time_filter filter;
    assert_ok(time_filter_parse(text, &filter));
    assert_int_equal(filter.from.kind, kind);
    assert_int_equal(filter.from.ns, from);
    assert_int_equal(filter.to.ns, to);
}

static void one_moment_reads_the_same_in_every_spelling(void **state) {
    setenv("TZ", "CET-1", 1);
    tzset();
    const char *spellings[] = {
        "1798891205.250",           "@1798891205.250",
        "2027-01-02T12:00:05.250Z", "2027-01-02 12:00:05.250 UTC",
        "2027-01-02 13:00:05.250",  "2027-01-02T07:00:05.250-05:00",
        "2027-01-02 13:00:05,250",  " 2027-01-02T17:30:05.250+0530 ",
    };
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        expect(spellings[i], MOMENT_WALL_CLOCK, NOON + 250 * NS_PER_MS, NOON + 251 * NS_PER_MS);
    expect("2027-01-02 13:00:05,250,2027-01-02 13:00:06,000", MOMENT_WALL_CLOCK,
           NOON + 250 * NS_PER_MS, NOON + NS_PER_SECOND);
    expect("2027-01-02T12:00:05Z", MOMENT_WALL_CLOCK, NOON, NOON + NS_PER_SECOND);
}

static void ranges_count_from_the_start_and_may_be_open(void **state) {
    expect("0.5, 2", MOMENT_FROM_START, 500 * NS_PER_MS, 2 * NS_PER_SECOND);
    expect("250ms,1s", MOMENT_FROM_START, 250 * NS_PER_MS, NS_PER_SECOND);
    expect(",3", MOMENT_OPEN, 0, 3 * NS_PER_SECOND);
    expect("3,", MOMENT_FROM_START, 3 * NS_PER_SECOND, 0);
    struct time_filter filter;
    assert_fails(time_filter_parse("2,1", &filter), "does not end after it begins");
    assert_fails(time_filter_parse("noon,", &filter), "'noon' is not a time");
    assert_fails(time_filter_parse(",", &filter), "names no time");
}

static void a_time_of_day_is_on_the_nearest_day(void **state) {
    setenv("TZ", "CET-1", 1);
    tzset();
    uint64_t hour = 3600 * NS_PER_SECOND, typed = 13 * hour + 5 * NS_PER_SECOND;
    expect("13:00:05", MOMENT_OF_DAY, typed, typed + NS_PER_SECOND);
    expect("23:00,01:00", MOMENT_OF_DAY, 23 * hour, hour);
    assert_int_equal(nearest_time_of_day(typed, NOON - 11 * hour), NOON);
    assert_int_equal(nearest_time_of_day(typed, NOON + 11 * hour), NOON);
    assert_int_equal(nearest_time_of_day(typed, NOON + 13 * hour), NOON + 24 * hour);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_moment_reads_the_same_in_every_spelling),
        cmocka_unit_test(a_time_of_day_is_on_the_nearest_day),
        cmocka_unit_test(ranges_count_from_the_start_and_may_be_open),
    };
    return RUN_TESTS(tests);
}
