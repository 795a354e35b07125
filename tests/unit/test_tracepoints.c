#include "tests/support/testing.h"

#include "analyzer/states/tracepoints.h"

static const char format[] =
    "name: sched_switch\nID: 7\nformat:\n"
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n\n"
    "\tfield:char prev_comm[TASK_COMM_LEN];\toffset:8;\tsize:16;\tsigned:0;\n"
    "\tfield:pid_t not_prev_pid;\toffset:24;\tsize:4;\tsigned:1;\n"
    "\tfield:pid_t prev_pid;\toffset:28;\tsize:4;\tsigned:1;\n"
    "\tfield:long prev_state;\toffset:32;\tsize:8;\tsigned:1;\n"
    "\tfield:__data_loc char[] next_comm;\toffset:40;\tsize:4;\tsigned:0;\n"
    "\tfield:pid_t next_pid;\toffset:44;\tsize:4;\tsigned:1;\n\n"
    "print fmt: \"prev_pid=%d\", REC->prev_pid\n";

static struct tracepoint parse(const char *text) {
    return tracepoint_parse(&(struct fact){FACT_TRACEPOINT, .tracepoint = {7, "sched", text}});
}

static void fields_are_found_by_their_whole_name(void **state) {
    struct tracepoint found = parse(format);
    assert_int_equal(found.kind, TRACEPOINT_SWITCH);
    assert_int_equal(found.current_id.offset, 28);
    assert_int_equal(found.current_comm.size, 16);
    assert_int_equal(found.prev_state.size, 8);
    assert_int_equal(found.other_id.offset, 44);
    assert_int_equal(found.other_comm.size, 0);
}

static void a_format_that_is_cut_short_is_not_used(void **state) {
    int needed = (int)(strstr(format, "44;\tsize:4") - format) + 10;
    for (int length = 0; length < (int)sizeof format; length++)
        assert_int_equal(parse(arena_format(test_arena(), "%.*s", length, format)).kind,
                         length < needed ? TRACEPOINT_OTHER : TRACEPOINT_SWITCH);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_by_their_whole_name),
        cmocka_unit_test(a_format_that_is_cut_short_is_not_used),
    };
    return RUN_TESTS(tests);
}
