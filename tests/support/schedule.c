#include "tests/support/schedule.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyzer/replay/containers.h"
#include "src/parse.h"
#include "tests/support/sched_formats.h"
#include "tests/support/testing.h"

#define START_NS (1000 * NS_PER_SECOND)
#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define KERNEL_FUNCTION(index) (KERNEL_TEXT + 0x110 + 0x100 * (uint64_t)(index))
#define GLOBAL_ID_OFFSET 50000
#define MOST_FRAMES 32
#define PREV_STATE_PREEMPTED 0x100
#define IN_HARD_INTERRUPT 0x08

struct switch_fields {
    uint8_t type[2], flags, preempt_count;
    uint32_t common_pid;
    char prev_comm[16];
    uint32_t prev_pid, prev_prio;
    uint64_t prev_state;
    char next_comm[16];
    uint32_t next_pid, next_prio;
};

struct waking_fields {
    uint8_t type[2], flags, preempt_count;
    uint32_t common_pid;
    char comm[16];
    uint32_t pid;
};

enum {
    CLOCK,
    SWITCH_RECORDS,
    SCHED_SWITCH,
    SCHED_WAKING
};

struct schedule {
    struct synthetic *trace;
    struct schedule_host host;
    VECTOR(struct schedule_task) tasks;
    u32_vector holders;
    string_vector functions[2]; // Of programs, and of the kernel.
    uint64_t losses;
};

uint64_t schedule_time(double ms) {
    return START_NS + (uint64_t)(int64_t)(ms * NS_PER_MS + (ms < 0 ? -0.5 : 0.5));
}

struct synthetic *schedule_trace(struct schedule *schedule) {
    return schedule->trace;
}

static void add_tracepoint(struct synthetic *trace, const char *name, uint64_t id,
                           const char *format, uint32_t flags) {
    struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
                                   .config = id,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN |
                                                  PERF_SAMPLE_RAW | PERF_SAMPLE_CGROUP};
    synthetic_event(trace, name, attr, flags);
    synthetic_fact(trace, (struct fact){FACT_TRACEPOINT, .tracepoint = {id, "sched", format}});
}

struct schedule *schedule_create(const char *path, struct schedule_host host) {
    struct schedule *schedule = allocate_zeroed(1, sizeof *schedule);
    struct synthetic *trace = synthetic_create(path);
    *schedule = (struct schedule){trace, host};
    uint32_t flags = host.target == SCHEDULE_CPUS ? EVENT_CPU_WIDE : 0;
    synthetic_clock(trace);
    struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .context_switch = 1,
                                    .inherit = !flags};
    synthetic_event(trace, "switches", dummy, flags);
    if (!host.times_only) {
        add_tracepoint(trace, "sched:sched_switch", 300, switch_format, flags);
        add_tracepoint(trace, "sched:sched_waking", 301, waking_format, EVENT_CPU_WIDE);
    }
    AUTO_FREE char *cpus = string_format("0-%u", host.cpus ? host.cpus - 1 : 1);
    synthetic_property(trace, "cpus", cpus);
    synthetic_property(trace, "switches", host.times_only ? "times" : "stacks");
    synthetic_property(trace, "pid_namespace", host.nested ? "nested" : "initial");
    synthetic_fact(trace, (struct fact){FACT_WALL_CLOCK, START_NS,
                                        .wall_clock = {SCHEDULE_EPOCH_SECONDS * NS_PER_SECOND}});
    synthetic_fact(trace, (struct fact){FACT_START, START_NS});
    synthetic_fact(trace, (struct fact){FACT_STOP, schedule_time(host.length_ms)});
    synthetic_sideband(trace,
                       (struct sideband){PERF_RECORD_CGROUP, .cgroup = {ROOT_CGROUP_ID, "/"}});
    return schedule;
}

static void name_kernel_functions(struct synthetic *trace, const string_vector *names) {
    CLEANUP(buffer_deinit) struct buffer text = {};
    buffer_format(&text, "%" PRIx64 " T _text\n", KERNEL_TEXT);
    for (size_t i = 0; i <= names->count; i++)
        buffer_format(&text, "%" PRIx64 " T %s\n", KERNEL_FUNCTION(i) - 0x10,
                      i < names->count ? names->items[i] : "_etext");
    uint64_t blob = synthetic_blob(trace, buffer_span(&text));
    synthetic_fact(trace, (struct fact){FACT_FILE, .file = {FILE_KALLSYMS, blob}});
    struct mapping_record code = {KERNEL_TEXT, MIB, KERNEL_TEXT, .path = "[kernel.kallsyms]_text"};
    code.executable = code.in_kernel = true;
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_MMAP, 0, NO_ID, 0, .mapping = code});
}

void schedule_finish(struct schedule *schedule) {
    name_kernel_functions(schedule->trace, &schedule->functions[true]);
    vector_push(&schedule->functions[false], nullptr);
    vector_for_each (task, &schedule->tasks)
        if (task->state && task->pid == task->tid && !task->is_kernels)
            synthetic_functions(schedule->trace, task->pid,
                                (const char *const *)schedule->functions[false].items);
    synthetic_fact(schedule->trace, (struct fact){FACT_LOST, .lost = {schedule->losses}});
    synthetic_finish(schedule->trace);
    string_vector_deinit(&schedule->functions[false]);
    string_vector_deinit(&schedule->functions[true]);
    vector_deinit(&schedule->tasks);
    vector_deinit(&schedule->holders);
    free(schedule);
}

// A task that is born is a child of the first.
void schedule_task(struct schedule *schedule, struct schedule_task task) {
    task.pid = task.pid ? task.pid : task.tid;
    task.cgroup = task.cgroup ? task.cgroup : ROOT_CGROUP_ID;
    vector_push(&schedule->tasks, task);
    if (task.tid >= SCHEDULE_OUTSIDER)
        return;
    uint64_t time = task.state ? 0 : schedule_time(task.born_ms);
    uint32_t parent = task.pid == task.tid ? schedule->tasks.items[0].pid : task.pid;
    synthetic_sideband(schedule->trace,
                       (struct sideband){PERF_RECORD_FORK, time, task.pid, task.tid,
                                         .task = {parent, parent, task.state}});
    synthetic_comm(schedule->trace, time, task.pid, task.tid, task.comm);
    if (!task.state)
        return;
    uint64_t flags = THREAD_TARGET | (task.is_kernels ? THREAD_KERNEL : 0);
    synthetic_fact(schedule->trace, (struct fact){FACT_THREAD, START_NS - 1,
                                                  .thread = {task.pid, task.tid, flags, task.cgroup,
                                                             (uint8_t)task.state, 0,
                                                             task.parked ? task.parked : ""}});
}

void schedule_seat(struct schedule *schedule, uint32_t cpu, uint32_t tid) {
    vector_cover(&schedule->holders, cpu);
    schedule->holders.items[cpu] = tid;
}

// The latest with this tid.
static struct schedule_task task_of(const struct schedule *schedule, uint32_t tid) {
    for (size_t i = schedule->tasks.count; i--;)
        if (schedule->tasks.items[i].tid == tid)
            return schedule->tasks.items[i];
    assert_int_equal(tid, SCHEDULE_IDLE);
    return (struct schedule_task){.comm = "swapper", .cgroup = ROOT_CGROUP_ID};
}

static struct schedule_task holder_of(struct schedule *schedule, uint32_t cpu) {
    vector_cover(&schedule->holders, cpu);
    return task_of(schedule, schedule->holders.items[cpu]);
}

static uint32_t global_id(const struct schedule *schedule, uint32_t tid) {
    return tid && schedule->host.nested ? tid + GLOBAL_ID_OFFSET : tid;
}

static struct synthetic_sample origin_of(uint32_t event, uint32_t cpu, uint64_t time,
                                         struct schedule_task task) {
    bool inside = task.tid < SCHEDULE_OUTSIDER;
    return (struct synthetic_sample){
        event, cpu, time, inside ? task.pid : 0, inside ? task.tid : 0, .cgroup = task.cgroup};
}

static bool is_recorded(const struct schedule *schedule, struct schedule_task task) {
    return schedule->host.target == SCHEDULE_CPUS || (task.tid && task.tid < SCHEDULE_OUTSIDER);
}

static uint64_t address_of(struct schedule *schedule, const char *name, bool in_kernel) {
    string_vector *names = &schedule->functions[in_kernel];
    size_t index = 0;
    while (index < names->count && strcmp(names->items[index], name) != 0)
        index++;
    if (index == names->count)
        vector_push(names, string_copy(name));
    return in_kernel ? KERNEL_FUNCTION(index) : SYNTHETIC_FUNCTION(index);
}

static void write_sample(struct schedule *schedule, struct synthetic_sample sample,
                         const char *stack) {
    uint64_t chain[MOST_FRAMES];
    uint64_t *first = chain + MOST_FRAMES;
    AUTO_FREE char *copy = string_copy(stack ? stack : "|__schedule");
    char *sides = copy;
    for (int in_kernel = 0; sides; in_kernel++) {
        char *names = strsep(&sides, "|");
        if (!*names)
            continue;
        while (names)
            sample.ip = *--first = address_of(schedule, strsep(&names, ";"), in_kernel);
        *--first = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    }
    sample.chain = (struct words){(const packed_u64 *)first, (size_t)(chain + MOST_FRAMES - first)};
    synthetic_sample(schedule->trace, sample);
}

static void write_switch(struct schedule *schedule, struct synthetic_sample subject, uint16_t misc,
                         struct schedule_task other) {
    struct synthetic_sample ids = origin_of(0, 0, 0, other);
    bool wide = schedule->host.target == SCHEDULE_CPUS;
    synthetic_record(schedule->trace, wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, misc,
                     (struct span){(const uint8_t *)(uint32_t[]){ids.pid, ids.tid}, wide ? 8 : 0},
                     subject);
}

static void write_sched_switch(struct schedule *schedule, struct synthetic_sample sample,
                               struct schedule_task from, char state, const char *stack,
                               struct schedule_task to) {
    struct switch_fields fields = {.prev_pid = global_id(schedule, from.tid),
                                   .next_pid = global_id(schedule, to.tid)};
    fields.prev_state =
        state == 'R' ? PREV_STATE_PREEMPTED : 1u << strcspn("SDTtXZPI", (char[]){state, 0});
    snprintf(fields.prev_comm, sizeof fields.prev_comm, "%s", from.comm);
    snprintf(fields.next_comm, sizeof fields.next_comm, "%s", to.comm);
    sample.raw = (struct span){(const uint8_t *)&fields, sizeof fields};
    write_sample(schedule, sample, stack);
}

void schedule_switch(struct schedule *schedule, uint32_t cpu, double ms, char state,
                     const char *stack, uint32_t next) {
    struct schedule_task from = holder_of(schedule, cpu), to = task_of(schedule, next);
    uint64_t time = schedule_time(ms);
    if (state == 'X')
        synthetic_sideband(schedule->trace,
                           (struct sideband){PERF_RECORD_EXIT, time, from.pid, from.tid});
    // Events on a task end with it, ahead of its last switch.
    if (is_recorded(schedule, from) && (state != 'X' || schedule->host.target == SCHEDULE_CPUS)) {
        if (!schedule->host.times_only)
            write_sched_switch(schedule, origin_of(SCHED_SWITCH, cpu, time, from), from, state,
                               stack, to);
        uint16_t preempted = state == 'R' ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0;
        write_switch(schedule, origin_of(SWITCH_RECORDS, cpu, time, from),
                     PERF_RECORD_MISC_SWITCH_OUT | preempted, to);
    }
    if (is_recorded(schedule, to))
        write_switch(schedule, origin_of(SWITCH_RECORDS, cpu, time, to), 0, from);
    schedule_seat(schedule, cpu, next);
}

void schedule_wake(struct schedule *schedule, uint32_t cpu, double ms, const char *stack,
                   uint32_t woken) {
    struct schedule_task waker = holder_of(schedule, cpu);
    struct waking_fields fields = {.flags = stack ? 0 : IN_HARD_INTERRUPT,
                                   .common_pid = global_id(schedule, waker.tid),
                                   .pid = global_id(schedule, woken)};
    snprintf(fields.comm, sizeof fields.comm, "%s", task_of(schedule, woken).comm);
    struct synthetic_sample sample = origin_of(SCHED_WAKING, cpu, schedule_time(ms), waker);
    sample.raw = (struct span){(const uint8_t *)&fields, sizeof fields};
    if (!schedule->host.times_only)
        write_sample(schedule, sample, stack ? stack : "|hrtimer_wakeup;try_to_wake_up");
}

void schedule_sample(struct schedule *schedule, uint32_t cpu, double ms, const char *stack) {
    struct synthetic_sample sample =
        origin_of(CLOCK, cpu, schedule_time(ms), holder_of(schedule, cpu));
    sample.period = NS_PER_MS;
    write_sample(schedule, sample, stack);
}

void schedule_loss(struct schedule *schedule, uint32_t cpu, double ms) {
    const uint64_t id_and_count[] = {SWITCH_RECORDS + 1, 100};
    schedule->losses += id_and_count[1];
    synthetic_record(schedule->trace, PERF_RECORD_LOST, 0,
                     (struct span){(const uint8_t *)id_and_count, sizeof id_and_count},
                     origin_of(SWITCH_RECORDS, cpu, schedule_time(ms), holder_of(schedule, cpu)));
}
