#include "tests/support/bandwidth.h"

#include "tests/support/testing.h"

// Time passes in steps, and all lengths here are counts of them.
#define STEPS_PER_MS 20
#define TICK STEPS_PER_MS
#define BANDWIDTH_SLICE (5 * STEPS_PER_MS)
#define TIME_SLICE (3 * STEPS_PER_MS)
#define FIRST_TID 100
#define MOST_THREADS 64
#define MOST_CPUS 8

enum {
    VICTIM = 10,
    HOG
};

struct runner {
    const struct bandwidth_load *load;
    uint32_t tid;
    uint32_t cpu;
    bool is_victim;
    bool parked; // By its own task work.
    int64_t work_left;
    int64_t wakes_at; // 0 unless it sleeps.
    int64_t queued_at;
};

struct processor {
    struct runner *holder;
    int64_t turn_ends;
    int64_t runtime; // What it has drawn from the pool.
    int64_t throttled_at;
};

struct kernel {
    const struct bandwidth_case *play;
    struct schedule *schedule;
    uint64_t random;
    int64_t now;
    int64_t pool;
    struct fact cpu_stat;
    struct runner runners[MOST_THREADS];
    size_t runner_count;
    struct processor cpus[MOST_CPUS];
    struct bandwidth_truth truth;
};

static int64_t steps(double ms) {
    return (int64_t)(ms * STEPS_PER_MS);
}

static double ms_now(const struct kernel *kernel) {
    return (double)kernel->now / STEPS_PER_MS;
}

static int64_t about(struct kernel *kernel, int64_t length) {
    return length / 2 + 1 + (int64_t)random_below(&kernel->random, (uint64_t)length);
}

static int64_t next_work(struct kernel *kernel, const struct bandwidth_load *load) {
    return load->work_ms > 0 ? about(kernel, steps(load->work_ms)) : INT64_MAX;
}

static void add_load(struct kernel *kernel, const struct bandwidth_load *load, uint64_t cgroup,
                     const char *path) {
    synthetic_sideband(schedule_trace(kernel->schedule),
                       (struct sideband){PERF_RECORD_CGROUP, .cgroup = {cgroup, path}});
    for (uint32_t i = 0; i < load->threads; i++) {
        uint32_t tid = FIRST_TID + (uint32_t)kernel->runner_count;
        schedule_task(kernel->schedule,
                      (struct schedule_task){tid, path + 1, 'S', .cgroup = cgroup});
        kernel->runners[kernel->runner_count++] =
            (struct runner){load,
                            tid,
                            i % kernel->play->cpus,
                            cgroup == VICTIM,
                            .work_left = next_work(kernel, load),
                            .wakes_at = about(kernel, TICK)};
    }
}

static void draw_runtime(struct kernel *kernel, struct processor *cpu, int64_t wanted) {
    int64_t drawn = wanted - cpu->runtime < kernel->pool ? wanted - cpu->runtime : kernel->pool;
    kernel->pool -= drawn;
    cpu->runtime += drawn;
}

static void begin_period(struct kernel *kernel) {
    kernel->pool = steps(kernel->play->quota_ms);
    kernel->cpu_stat.cpu_stat.periods++;
    bool any = false;
    for (uint32_t number = 0; number < kernel->play->cpus; number++) {
        struct processor *cpu = &kernel->cpus[number];
        if (!cpu->throttled_at)
            continue;
        any = true;
        draw_runtime(kernel, cpu, 1);
        if (cpu->runtime <= 0)
            continue;
        kernel->cpu_stat.cpu_stat.throttled_ns +=
            (uint64_t)(kernel->now - cpu->throttled_at) * (NS_PER_MS / STEPS_PER_MS);
        cpu->throttled_at = 0;
        for (size_t i = 0; i < kernel->runner_count; i++) {
            struct runner *runner = &kernel->runners[i];
            if (runner->cpu == number && runner->is_victim && !runner->wakes_at) {
                runner->parked = false;
                runner->queued_at = kernel->now + about(kernel, TICK);
            }
        }
    }
    kernel->cpu_stat.cpu_stat.throttled_periods += any;
}

static bool is_throttled(const struct kernel *kernel, const struct runner *runner) {
    return runner->is_victim && kernel->cpus[runner->cpu].throttled_at;
}

static struct runner *longest_queued(struct kernel *kernel, uint32_t cpu) {
    struct runner *best = NULL;
    for (size_t i = 0; i < kernel->runner_count; i++) {
        struct runner *runner = &kernel->runners[i];
        bool held = kernel->play->by_task ? runner->parked : is_throttled(kernel, runner);
        if (runner->cpu == cpu && !runner->wakes_at && !held &&
            (!best || runner->queued_at < best->queued_at))
            best = runner;
    }
    return best;
}

static void schedule_cpu(struct kernel *kernel, uint32_t number) {
    struct processor *cpu = &kernel->cpus[number];
    struct runner *holder = cpu->holder;
    bool sleeps = holder && holder->work_left <= 0;
    if (holder && holder->is_victim && (sleeps || kernel->now % TICK == 0) && cpu->runtime <= 0 &&
        !cpu->throttled_at) {
        draw_runtime(kernel, cpu, BANDWIDTH_SLICE);
        cpu->throttled_at = cpu->runtime <= 0 ? kernel->now : 0;
    }
    bool stops = holder && !sleeps && is_throttled(kernel, holder);
    if (holder && !sleeps && !stops && kernel->now < cpu->turn_ends)
        return;
    if (holder) {
        holder->queued_at = kernel->now + 1;
        holder->parked = stops;
    }
    if (sleeps) {
        holder->wakes_at = kernel->now + about(kernel, steps(holder->load->rest_ms));
        holder->work_left = next_work(kernel, holder->load);
    }
    cpu->holder = longest_queued(kernel, number);
    cpu->turn_ends = kernel->now + about(kernel, TIME_SLICE);
    if (cpu->holder != holder)
        schedule_switch(kernel->schedule, number, ms_now(kernel), sleeps ? 'S' : 'R',
                        stops && kernel->play->by_task
                            ? "main|task_work_run;throttle_cfs_rq_work;__schedule"
                            : NULL,
                        cpu->holder ? cpu->holder->tid : SCHEDULE_IDLE);
}

static void pass_step(struct kernel *kernel, struct runner *runner) {
    struct processor *cpu = &kernel->cpus[runner->cpu];
    if (runner->wakes_at)
        return;
    if (runner == cpu->holder) {
        runner->work_left--;
        cpu->runtime -= runner->is_victim;
    } else if (runner->is_victim) {
        struct bandwidth_truth *truth = &kernel->truth;
        *(cpu->throttled_at        ? &truth->throttled_ms
          : cpu->holder->is_victim ? &truth->behind_self_ms
                                   : &truth->behind_hog_ms) += 1.0 / STEPS_PER_MS;
    }
}

static void read_cpu_stat(struct kernel *kernel) {
    kernel->cpu_stat.time = schedule_time(ms_now(kernel));
    if (!kernel->play->hides_quota)
        synthetic_fact(schedule_trace(kernel->schedule), kernel->cpu_stat);
}

static void take_step(struct kernel *kernel) {
    for (size_t i = 0; i < kernel->runner_count; i++) {
        struct runner *runner = &kernel->runners[i];
        if (runner->wakes_at != kernel->now)
            continue;
        runner->wakes_at = 0;
        // Half of them go to the front.
        runner->queued_at = random_below(&kernel->random, 2) ? kernel->now : 0;
        schedule_wake(kernel->schedule, runner->cpu, ms_now(kernel), NULL, runner->tid);
    }
    for (uint32_t cpu = 0; cpu < kernel->play->cpus; cpu++)
        schedule_cpu(kernel, cpu);
    for (size_t i = 0; i < kernel->runner_count; i++)
        pass_step(kernel, &kernel->runners[i]);
}

struct bandwidth_truth simulate_bandwidth(const char *path, const struct bandwidth_case *play) {
    struct schedule_host host = {SCHEDULE_CPUS, BANDWIDTH_LENGTH_MS, play->cpus};
    struct kernel kernel = {play, schedule_create(path, host), play->seed << 32,
                            .pool = steps(play->quota_ms),
                            .cpu_stat = {FACT_CPU_STAT, .cpu_stat = {VICTIM}}};
    add_load(&kernel, &play->victim, VICTIM, "/victim");
    add_load(&kernel, &play->hog, HOG, "/hog");
    if (!play->hides_quota)
        synthetic_fact(schedule_trace(kernel.schedule),
                       (struct fact){FACT_QUOTA, .quota = {VICTIM, (uint64_t)(play->quota_ms * 1e6),
                                                           (uint64_t)(play->period_ms * 1e6), ""}});
    read_cpu_stat(&kernel);
    int64_t period = steps(play->period_ms), poll = steps(play->poll_ms > 0 ? play->poll_ms : 100);
    int64_t phase = (int64_t)random_below(&kernel.random, (uint64_t)period), next_poll = poll;
    for (kernel.now = 1; kernel.now < steps(BANDWIDTH_LENGTH_MS); kernel.now++) {
        if (kernel.now % period == phase)
            begin_period(&kernel);
        take_step(&kernel);
        if (kernel.now == next_poll) {
            read_cpu_stat(&kernel);
            next_poll += poll + about(&kernel, TICK);
        }
    }
    read_cpu_stat(&kernel);
    schedule_finish(kernel.schedule);
    return kernel.truth;
}
