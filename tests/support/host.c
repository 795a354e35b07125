#include "tests/support/host.h"

#include <inttypes.h>

#include "tests/support/host_events.h"
#include "tests/support/testing.h"

#define START (1000 * NS_PER_SECOND)
#define FIRST_TID 1000
#define ROOT_CGROUP 1
#define FIRST_POD 3
#define CGROUPS_PER_POD 5
#define QUOTA_PERIOD_NS (100 * NS_PER_MS)
#define LONGEST_QUEUE 3
#define IDLE_TASK ((struct host_task){.cgroup = ROOT_CGROUP})

struct simulated_thread {
    uint64_t wakeable_from; // A turn; UINT64_MAX unless it sleeps.
    uint32_t last_cpu;
};

struct simulated_cpu {
    struct host_task holder;
    uint64_t since;
    struct host_task queue[LONGEST_QUEUE + 1];
    size_t queued;
    struct host_counters counters;
};

struct host {
    const struct host_shape *shape;
    struct synthetic *trace;
    uint32_t containers; // Each holds one process.
    struct simulated_thread *threads;
    struct simulated_cpu *cpus;
    uint64_t random;
    uint64_t chain[LONGEST_HOST_CHAIN];
    struct host_truth truth;
};

static uint64_t cgroup_of_container(uint32_t container) {
    uint32_t per_pod = CGROUPS_PER_POD - 1;
    return FIRST_POD + container / per_pod * CGROUPS_PER_POD + 1 + container % per_pod;
}

static struct host_task task_of(const struct host *host, uint32_t thread) {
    uint32_t container = thread % host->containers;
    return (struct host_task){FIRST_TID + container, FIRST_TID + thread,
                              cgroup_of_container(container)};
}

static void add_cgroup(const struct host *host, uint64_t id, const char *path) {
    synthetic_sideband(host->trace, (struct sideband){PERF_RECORD_CGROUP, .cgroup = {id, path}});
}

static void describe_cgroups(const struct host *host) {
    add_cgroup(host, ROOT_CGROUP, "/");
    add_cgroup(host, ROOT_CGROUP + 1, "/kubepods");
    for (uint32_t i = 0; i < host->containers; i++) {
        uint32_t number = i / (CGROUPS_PER_POD - 1);
        AUTO_FREE char *pod =
            string_format("/kubepods/pod%08" PRIx32 "-0000-4000-8000-000000000000", number);
        AUTO_FREE char *path =
            string_format("%s/%016" PRIx64 "%048" PRIx32, pod, hash_u64(i + 1), i);
        if (i % (CGROUPS_PER_POD - 1) == 0)
            add_cgroup(host, cgroup_of_container(i) - 1, pod);
        add_cgroup(host, cgroup_of_container(i), path);
        if (i % 8 == 0)
            synthetic_fact(
                host->trace,
                (struct fact){FACT_QUOTA, .quota = {cgroup_of_container(i), QUOTA_PERIOD_NS / 20,
                                                    QUOTA_PERIOD_NS, path}});
    }
}

static void describe_thread(const struct host *host, struct host_task task) {
    synthetic_sideband(host->trace, (struct sideband){PERF_RECORD_FORK, 0, task.pid, task.tid,
                                                      .task = {task.pid, task.pid, true}});
    AUTO_FREE char *name =
        string_format("service%" PRIu32 "-%" PRIu32, task.pid % host->shape->programs.count,
                      (task.tid - FIRST_TID) / host->containers % 4);
    synthetic_comm(host->trace, 0, task.pid, task.tid, name);
    if (task.pid == task.tid)
        host_programs_map(&host->shape->programs, host->trace, task.pid);
    synthetic_fact(host->trace,
                   (struct fact){FACT_THREAD, START - 1,
                                 .thread = {task.pid, task.tid, THREAD_TARGET, task.cgroup, 'S', 0,
                                            "futex_wait\n__x64_sys_futex\ndo_syscall_64\n"}});
}

static void describe_host(const struct host *host) {
    AUTO_FREE char *cpus = string_format("0-%" PRIu32, host->shape->cpus - 1);
    const char *const properties[][2] = {
        {"hostname", "simulated"}, {"arch", "x86_64"},     {"cpus", cpus},
        {"target", "cpus"},        {"switches", "stacks"}, {"pid_namespace", "initial"},
        {"cgroup_hierarchy", "v2"}};
    host_events_add(host->trace, host->shape->cpus);
    for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
        synthetic_property(host->trace, properties[i][0], properties[i][1]);
    synthetic_fact(host->trace, (struct fact){FACT_WALL_CLOCK, START,
                                              .wall_clock = {1900000000 * NS_PER_SECOND}});
    host_programs_store(&host->shape->programs, host->trace);
    describe_cgroups(host);
    for (uint32_t i = 0; i < host->shape->threads; i++)
        describe_thread(host, task_of(host, i));
}

// Every other quota is said to bite in every fourth period.
static void write_cpu_stats(const struct host *host, uint64_t time) {
    uint64_t periods = (time - START) / QUOTA_PERIOD_NS;
    for (uint32_t i = 0; i < host->containers; i += 8) {
        uint64_t throttled = i % 16 ? 0 : periods / 4;
        synthetic_fact(host->trace, (struct fact){FACT_CPU_STAT, time,
                                                  .cpu_stat = {cgroup_of_container(i), periods,
                                                               throttled, throttled * NS_PER_MS}});
    }
}

static void write_edge(const struct host *host, enum fact_kind edge, uint64_t time) {
    synthetic_fact(host->trace, (struct fact){edge, time});
    write_cpu_stats(host, time);
    for (uint32_t cpu = 0; cpu < host->shape->cpus; cpu++)
        host_write_counter_facts(host->trace, cpu, time, host->cpus[cpu].counters);
}

static struct host_moment moment(struct host *host, uint32_t cpu, uint64_t time,
                                 enum host_activity activity) {
    struct host_task task = host->cpus[cpu].holder;
    return (struct host_moment){cpu, time, task,
                                host_programs_chain(&host->shape->programs, task.pid, activity,
                                                    random_below(&host->random, UINT64_MAX),
                                                    host->chain)};
}

// A twentieth of the threads get most of the wakeups.
static void wake_one(struct host *host, uint32_t number, uint64_t turn, uint64_t time) {
    struct simulated_cpu *cpu = &host->cpus[number];
    uint32_t threads = host->shape->threads;
    uint32_t busy = (uint32_t)max_u64(threads / 20, 4 * host->shape->cpus);
    uint32_t woken =
        (uint32_t)random_below(&host->random, random_below(&host->random, 4) ? busy : threads);
    if (cpu->queued >= LONGEST_QUEUE || host->threads[woken].wakeable_from > turn)
        return;
    host->threads[woken].wakeable_from = UINT64_MAX;
    cpu->queue[cpu->queued++] = task_of(host, woken);
    host_write_wakeup(host->trace, moment(host, number, time, HOST_WAKES), FIRST_TID + woken);
}

static void switch_tasks(struct host *host, uint32_t number, uint64_t turn, uint64_t time,
                         struct host_task next, bool preempted) {
    struct simulated_cpu *cpu = &host->cpus[number];
    if (cpu->holder.tid) {
        uint64_t faults = random_below(&host->random, 4);
        cpu->counters.faults += faults;
        host->truth.faults += faults;
        host->truth.running_ns += time - cpu->since;
        if (preempted)
            cpu->queue[cpu->queued++] = cpu->holder;
        else
            host->threads[cpu->holder.tid - FIRST_TID].wakeable_from = turn + 1;
    }
    cpu->counters.switches++;
    host_write_switch(host->trace,
                      moment(host, number, time, preempted ? HOST_IS_PREEMPTED : HOST_SLEEPS), next,
                      preempted || !cpu->holder.tid, cpu->counters);
    if (next.tid) {
        struct simulated_thread *thread = &host->threads[next.tid - FIRST_TID];
        cpu->counters.migrations += thread->last_cpu != number;
        thread->last_cpu = number;
    }
    cpu->holder = next;
    cpu->since = time;
}

static void take_turn(struct host *host, uint32_t number, uint64_t turn) {
    struct simulated_cpu *cpu = &host->cpus[number];
    uint64_t time = START + turn * HOST_TURN_NS + 1 + random_below(&host->random, HOST_TURN_NS / 3);
    if ((turn + number) % (HOST_SAMPLE_PERIOD / HOST_TURN_NS) == 0) {
        host_write_sample(host->trace, moment(host, number, time, HOST_WORKS));
        host->truth.samples += cpu->holder.tid != 0;
    }
    time += 1 + random_below(&host->random, HOST_TURN_NS / 3);
    if (random_below(&host->random, 4))
        wake_one(host, number, turn, time);
    time += 1 + random_below(&host->random, HOST_TURN_NS / 4);
    // The recording ends with all CPUs idle, so that each counter is read once more.
    if (cpu->queued && turn + 1 < host->shape->turns) {
        struct host_task next = cpu->queue[0];
        memmove(cpu->queue, cpu->queue + 1, --cpu->queued * sizeof next);
        switch_tasks(host, number, turn, time, next, !random_below(&host->random, 8));
    } else if (cpu->holder.tid) {
        switch_tasks(host, number, turn, time, IDLE_TASK, false);
    }
}

struct host_truth write_host(const char *path, const struct host_shape *shape) {
    AUTO_FREE struct simulated_thread *threads = allocate_zeroed(shape->threads, sizeof *threads);
    AUTO_FREE struct simulated_cpu *cpus = allocate_zeroed(shape->cpus, sizeof *cpus);
    struct host host = {shape, synthetic_create(path), .threads = threads, cpus, .random = 1};
    host.containers = shape->cgroups / CGROUPS_PER_POD * (CGROUPS_PER_POD - 1);
    for (uint32_t cpu = 0; cpu < shape->cpus; cpu++)
        cpus[cpu].holder = IDLE_TASK;
    describe_host(&host);
    write_edge(&host, FACT_START, START);
    synthetic_flush(host.trace, START);
    for (uint64_t turn = 0; turn < shape->turns; turn++) {
        for (uint32_t cpu = 0; cpu < shape->cpus; cpu++)
            take_turn(&host, cpu, turn);
        uint64_t elapsed = (turn + 1) * HOST_TURN_NS;
        if (elapsed % QUOTA_PERIOD_NS == 0)
            write_cpu_stats(&host, START + elapsed);
        if ((turn + 1) % shape->turns_per_flush == 0)
            synthetic_flush(host.trace, START + elapsed);
    }
    host.truth.duration_ns = shape->turns * HOST_TURN_NS;
    write_edge(&host, FACT_STOP, START + host.truth.duration_ns);
    synthetic_fact(host.trace, (struct fact){FACT_LOST, START + host.truth.duration_ns});
    synthetic_finish(host.trace);
    return host.truth;
}
