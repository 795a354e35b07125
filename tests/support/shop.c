#include "tests/support/shop.h"

#include "tests/support/schedule.h"

#define DB_CGROUP 7
#define SYSCALL(name) "|entry_SYSCALL_64;do_syscall_64;__x64_sys_" name
#define SWITCHING ";schedule;__schedule;perf_trace_sched_switch"

static void write_web(struct schedule *schedule, double stretch) {
    schedule_switch(schedule, 0, -1, 'R', nullptr, 10);
    schedule_sample(schedule, 0, 4 * stretch, "main;serve;parse");
    schedule_switch(schedule, 0, 10 * stretch, 'S',
                    "main;serve;lock" SYSCALL("futex") ";futex_wait" SWITCHING, SCHEDULE_IDLE);
    schedule_switch(schedule, 0, 42 * stretch, 'R', nullptr, 10);
    schedule_sample(schedule, 0, 50 * stretch, "main;serve;render");
    schedule_wake(schedule, 0, 59 * stretch, nullptr, 30);
    schedule_switch(schedule, 0, 60 * stretch, 'R',
                    "main;serve;render|asm_sysvec_apic_timer_interrupt;irqentry_exit" SWITCHING,
                    30);
    schedule_switch(schedule, 0, 65 * stretch, 'I', "|kthread;worker_thread" SWITCHING, 10);
    schedule_switch(schedule, 0, 70 * stretch, 'S',
                    "main;await" SYSCALL("poll") ";do_sys_poll" SWITCHING, SCHEDULE_IDLE);
}

static void write_db(struct schedule *schedule, double stretch) {
    schedule_switch(schedule, 1, -1, 'R', nullptr, 20);
    schedule_switch(schedule, 1, 5 * stretch, 'D',
                    "main;commit" SYSCALL("fsync") ";wait_on_page;io_schedule" SWITCHING,
                    SCHEDULE_IDLE);
    schedule_wake(schedule, 1, 25 * stretch, nullptr, 20);
    schedule_switch(schedule, 1, 26 * stretch, 'R', nullptr, 20);
    schedule_sample(schedule, 1, 30 * stretch, "main;commit");
    schedule_wake(schedule, 1, 40 * stretch,
                  "main;commit;unlock" SYSCALL("futex") ";futex_wake;try_to_wake_up", 10);
    schedule_switch(schedule, 1, 50 * stretch, 'S',
                    "main;nap" SYSCALL("nanosleep") ";do_nanosleep" SWITCHING, SCHEDULE_IDLE);
}

void write_shop(const char *path, double stretch) {
    struct schedule *schedule =
        schedule_create(path, (struct schedule_host){SCHEDULE_CPUS, 100 * stretch});
    synthetic_sideband(schedule_trace(schedule),
                       (struct sideband){PERF_RECORD_CGROUP, .cgroup = {DB_CGROUP, "/db"}});
    schedule_task(schedule, (struct schedule_task){10, "web", 'R'});
    schedule_task(schedule, (struct schedule_task){11, "stuck", 'S',
                                                   "futex_wait\n__x64_sys_futex\n", .pid = 10});
    schedule_task(schedule, (struct schedule_task){20, "db", 'R', .cgroup = DB_CGROUP});
    schedule_task(schedule, (struct schedule_task){30, "kworker", 'I', "worker_thread\nkthread\n",
                                                   .is_kernels = true});
    write_web(schedule, stretch);
    write_db(schedule, stretch);
    schedule_finish(schedule);
}
