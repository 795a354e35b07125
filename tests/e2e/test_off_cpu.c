// --off-cpu and --wall with every sort key, filter and format, on the schedule in shop.h.
#include "analyzer/hist/sort_keys.h"
#include "tests/support/csv.h"
#include "tests/support/schedule.h"
#include "tests/support/shop.h"

#define OFF_CPU_NS (333 * NS_PER_MS)
#define WALL_NS (400 * NS_PER_MS)

static char *analyze(const char *options) {
    write_shop("trace.cgz", 1);
    return run_ok("cganalyze %s", options);
}

// "key,key milliseconds" for each row, heaviest first.
static char *rows(const char *options) {
    write_shop("trace.cgz", 1);
    return run_ok("cganalyze --format csv %s | sed 1d | awk -F, '{ ms = $3 / 1e6; "
                  "sub(/^([^,]*,)([^,]*,)([^,]*,)([^,]*,)/, \"\"); printf \"%%s %%s; \", $0, ms }'",
                  options);
}

static void the_default_table_tells_who_waited_how_and_where(void **state) {
    assert_string_equal(rows("--off-cpu -p 20"), "db,blocked,nanosleep,nap < main 50; "
                                                 "db,uninterruptible,fsync,commit < main 20; "
                                                 "db,runnable,fsync,commit < main 1; ");
    assert_string_equal(rows("--off-cpu -t 10"), "web,blocked,futex,lock < serve < main 30; "
                                                 "web,blocked,poll,await < main 30; "
                                                 "web,runnable,[none],render < serve < main 5; "
                                                 "web,runnable,futex,lock < serve < main 2; ");
}

static void threads_that_never_ran_fold_only_in_text(void **state) {
    char *text = analyze("--off-cpu");
    assert_contains(text, "1 thread never ran");
    assert_contains(text, "100 ms  [never ran]");
    assert_lacks(text, "stuck");
    assert_contains(rows("--off-cpu"), "stuck,blocked,futex,futex_wait < __x64_sys_futex 100;");
    assert_contains(analyze("--off-cpu --sort tid,comm,syscall,caller"), "stuck");
}

static void stacks_leave_the_scheduler_out(void **state) {
    assert_string_equal(analyze("--off-cpu --format folded -t 10"),
                        "web;main;await;entry_SYSCALL_64;do_syscall_64;__x64_sys_poll;do_sys_poll "
                        "30000000\n"
                        "web;main;serve;lock;entry_SYSCALL_64;do_syscall_64;__x64_sys_futex;"
                        "futex_wait 32000000\n"
                        "web;main;serve;render 5000000\n");
}

static void aarch64_faults_and_interrupts_are_no_system_calls(void **state) {
    static const char *const stacks[] = {
        "main;load|el0t_64_sync;el0t_64_sync_handler;el0_da;do_mem_abort;filemap_fault;schedule",
        "main;spin|el0t_64_irq;el0t_64_irq_handler;__el0_irq_handler_common;el0_interrupt;"
        "do_notify_resume;schedule",
        "main;nap|el0t_64_sync;el0t_64_sync_handler;el0_svc;do_el0_svc;invoke_syscall;"
        "__arm64_sys_ppoll;do_sys_poll;schedule"};
    struct schedule *schedule =
        schedule_create("arm.cgz", (struct schedule_host){SCHEDULE_CPUS, 30, .cpus = 3});
    for (uint32_t cpu = 0; cpu < ARRAY_SIZE(stacks); cpu++) {
        schedule_task(schedule, (struct schedule_task){10 + cpu, "app", 'R'});
        schedule_seat(schedule, cpu, 10 + cpu);
        schedule_switch(schedule, cpu, 1 + cpu, "DRS"[cpu], stacks[cpu], SCHEDULE_IDLE);
    }
    schedule_finish(schedule);
    assert_string_equal(
        run_ok(
            "cganalyze arm.cgz --off-cpu -s syscall,symbol --format csv | sed 1d | cut -d, -f5-"),
        "[page fault],filemap_fault\n[none],spin\nppoll,do_sys_poll\n");
}

static void running_time_has_the_stack_of_the_next_sample(void **state) {
    assert_string_equal(rows("--wall -t 10 --state running -s symbol"), "render 29; parse 4; ");
    assert_string_equal(rows("--wall -s state"),
                        "blocked 304; running 67; uninterruptible 20; runnable 9; ");
}

static void every_sort_key_keeps_the_total(void **state) {
    write_shop("trace.cgz", 1);
    for (size_t i = 0; sort_key_name(i); i++) {
        const char *key = sort_key_name(i);
        if (strstr(key, "_from") || strstr(key, "_to"))
            continue;
        struct csv off = csv_parse(run_ok("cganalyze --off-cpu --format csv -s %s", key));
        struct csv wall = csv_parse(run_ok("cganalyze --wall --format csv -s %s", key));
        assert_int_equal(csv_sum(&off, "self", nullptr, nullptr), OFF_CPU_NS);
        assert_int_equal(csv_sum(&wall, "self", nullptr, nullptr), WALL_NS);
    }
}

static void keys_of_the_task_and_the_time(void **state) {
    assert_string_equal(rows("--off-cpu -s cgroup"), "/ 262; /db 71; ");
    assert_string_equal(rows("--wall -s pid"), "10 200; 20 100; 30 100; ");
    assert_string_equal(rows("--off-cpu -s cpu -t 10,20"), "1 71; 0 67; ");
    assert_string_equal(rows("--off-cpu -s comm -t 10 -I 50"),
                        "0.000000,web 32; 0.050000,web 35; ");
}

static void the_waker_is_a_thread_an_interrupt_or_a_reason(void **state) {
    assert_string_equal(rows("--off-cpu -s waker -t 10,20"),
                        "[not woken] 80; db (20) 32; [interrupt] 21; [preempted] 5; ");
}

static void filters_of_tasks_frames_and_time(void **state) {
    assert_string_equal(rows("--off-cpu -s comm -G /db"), "db 71; ");
    assert_string_equal(rows("--off-cpu -s comm --comms web"), "web 67; ");
    assert_string_equal(rows("--off-cpu -s comm -C 1"), "db 71; ");
    assert_string_equal(rows("--off-cpu -s comm --symbols futex_wait"), "stuck 100; web 32; ");
    assert_string_equal(rows("--wall -s comm --focus '^serve$'"), "web 70; ");
    assert_string_equal(rows("--off-cpu -s comm --ignore 'futex|kthread'"), "db 71; web 35; ");
    assert_string_equal(rows("--off-cpu -s comm -t 10,20 --time 0.02,0.045"), "web 22; db 6; ");
    assert_string_equal(rows("--off-cpu -s comm -t 10 --time 2030-01-01T00:00:00.030Z,"),
                        "web 47; ");
}

static void lengths_pick_whole_waits_and_are_inclusive(void **state) {
    assert_string_equal(rows("--off-cpu -s syscall -t 10 -m 32000"), "futex 32; ");
    assert_string_equal(rows("--off-cpu -s syscall -t 10 -m 32001"), "");
    assert_string_equal(rows("--off-cpu -s syscall -t 10 -M 30ms"), "poll 30; [none] 5; ");
    assert_string_equal(rows("--off-cpu -s syscall -t 10 -m 31ms --time 0.03,0.035"), "futex 5; ");
}

static void task_states_pick_whole_waits_and_our_names_parts(void **state) {
    assert_string_equal(rows("--off-cpu -s comm --state 2"), "db 21; ");
    assert_string_equal(rows("--off-cpu -s comm --state D"), "db 21; ");
    assert_string_equal(rows("--off-cpu -s comm --state uninterruptible"), "db 20; ");
    assert_string_equal(rows("--off-cpu -s comm --state 0"), "web 5; ");
    assert_string_equal(rows("--off-cpu -s comm --state 1 -t 10,20"), "web 62; db 50; ");
    assert_string_equal(rows("--off-cpu -s comm --state runnable"), "web 7; db 1; kworker 1; ");
    // An idle kernel thread is in neither of the two sleeps, whether it was seen to go or found so.
    assert_string_equal(rows("--off-cpu -s comm --state 3 -k"), "");
    assert_string_equal(rows("--off-cpu -s comm --state I"), "kworker 95; ");
}

static void kinds_of_thread_and_sides_of_the_stack(void **state) {
    assert_string_equal(rows("--off-cpu -s comm -k"), "kworker 95; ");
    assert_string_equal(rows("--off-cpu -s comm -u"), "stuck 100; db 71; web 67; ");
    assert_string_equal(analyze("--off-cpu --format folded -p 20 -U"),
                        "db;main;commit 21000000\ndb;main;nap 50000000\n");
    assert_contains(analyze("--off-cpu --format folded -p 20 -K"), "db;entry_SYSCALL_64;");
    assert_lacks(analyze("--off-cpu --format folded -p 20 -K"), "main");
    assert_contains(analyze("--off-cpu --format folded -p 20 -d"), ";nap;-;entry_SYSCALL_64;");
}

static void call_graphs_and_children(void **state) {
    struct csv children = csv_parse(analyze("--wall --children -s symbol --format csv"));
    assert_int_equal(csv_sum(&children, "children", "symbol", "serve"), 70 * NS_PER_MS);
    assert_int_equal(csv_sum(&children, "children", "symbol", "main"), 200 * NS_PER_MS);
    assert_contains(analyze("--off-cpu -t 10 -s comm -U -g fractal,0,caller"), "86.49%");
    assert_contains(analyze("--off-cpu -t 10 -s comm -U -g graph,0,caller"), "9.61%");
    assert_contains(analyze("--off-cpu -t 10 -s comm -U -g flat,0"), "9.61%");
    assert_lacks(analyze("--off-cpu -t 10 -s comm -U -g fractal,20,caller"), "render");
    assert_int_equal(folded_weight(analyze("--wall --format folded -g graph,10"), ""), WALL_NS);
    assert_contains(analyze("--off-cpu --hierarchy"), "uninterruptible");
    assert_contains(analyze("--off-cpu -s comm --format json"), "71000000");
    assert_contains(analyze("--off-cpu --format html"), "do_nanosleep");
}

static void pprof_names_the_weight(void **state) {
    skip_unless("go tool pprof is not installed", "go tool -n pprof");
    char *top = analyze("--off-cpu --format pprof -o p.gz && go tool pprof -top -unit=ms p.gz");
    assert_contains(top, "Type: off-cpu\n");
    assert_contains(top, "of 333ms total");
    assert_contains(top, "2030");
    assert_contains(analyze("--wall -s state --format pprof -o p.gz && "
                            "go tool pprof -top -unit=ms -tagfocus=state=running p.gz"),
                    "for 67ms, 16.75% of 400ms total");
}

static void several_traces_add_up_and_two_compare(void **state) {
    write_shop("slow.cgz", 2);
    assert_string_equal(rows("--off-cpu trace.cgz slow.cgz -s comm -p 20"), "db 213; ");
    assert_string_equal(rows("--wall trace.cgz slow.cgz -s trace"),
                        "slow.cgz 800; trace.cgz 400; ");
    char *diff = analyze("diff trace.cgz slow.cgz --off-cpu");
    assert_contains(diff, "The total changes by +100.0%");
    assert_contains(diff, "commit < main");
    assert_contains(analyze("diff trace.cgz slow.cgz --wall --format folded -U"),
                    "web;main;serve;lock 32000000 64000000\n");
}

static void more_sums_than_one_table_holds_keep_the_total(void **state) {
    write_shop("trace.cgz", 200);
    struct csv table = csv_parse(run_ok("cganalyze --wall --sort tid -I 1 --format csv"));
    assert_int_equal(table.rows, 80000);
    assert_int_equal(csv_sum(&table, "self", nullptr, nullptr), 200 * WALL_NS);
}

static void contradictions_are_wrong_calls(void **state) {
    static const char *const calls[][2] = {
        {"--off-cpu --wall", "do not go together"},
        {"--off-cpu -u -k", "-u and -k"},
        {"--off-cpu -U -K", "-U and -K"},
        {"--off-cpu -k -U", "-k and -U"},
        {"--off-cpu -u -p 10", "-p or -t"},
        {"--off-cpu -m 5ms -M 1ms", "-m is above -M"},
        {"--off-cpu -m soon", "soon"},
        {"--off-cpu --state asleep", "asleep"},
        {"--off-cpu --state running", "--wall"},
        {"--off-cpu -t 10,x", "'x'"},
        {"-m 5", "--off-cpu"},
        {"-s waker", "--off-cpu"},
        {"script --off-cpu", "waits view"},
        {"threads -m 5", "threads"},
    };
    write_shop("trace.cgz", 1);
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        struct outcome outcome = run("cganalyze %s", calls[i][0]);
        assert_contains(outcome.err, calls[i][1]);
        assert_int_equal(outcome.status, 2);
    }
    assert_contains(run("cganalyze --off-cpu -p 10,4711").err, "no process 4711");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_table_tells_who_waited_how_and_where),
        cmocka_unit_test(threads_that_never_ran_fold_only_in_text),
        cmocka_unit_test(stacks_leave_the_scheduler_out),
        cmocka_unit_test(aarch64_faults_and_interrupts_are_no_system_calls),
        cmocka_unit_test(running_time_has_the_stack_of_the_next_sample),
        cmocka_unit_test(every_sort_key_keeps_the_total),
        cmocka_unit_test(keys_of_the_task_and_the_time),
        cmocka_unit_test(the_waker_is_a_thread_an_interrupt_or_a_reason),
        cmocka_unit_test(filters_of_tasks_frames_and_time),
        cmocka_unit_test(lengths_pick_whole_waits_and_are_inclusive),
        cmocka_unit_test(task_states_pick_whole_waits_and_our_names_parts),
        cmocka_unit_test(kinds_of_thread_and_sides_of_the_stack),
        cmocka_unit_test(call_graphs_and_children),
        cmocka_unit_test(pprof_names_the_weight),
        cmocka_unit_test(several_traces_add_up_and_two_compare),
        cmocka_unit_test(more_sums_than_one_table_holds_keep_the_total),
        cmocka_unit_test(contradictions_are_wrong_calls),
    };
    return RUN_TESTS(tests);
}
