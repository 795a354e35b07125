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
    HOG,
    POD,
    SIBLING
};

struct runner {
    const struct bandwidth_load *load;
    uint32_t tid;
    uint32_t cpu;
    uint64_t cgroup;
    bool parked; // By its own task work.
    int64_t work_left;
    int64_t wakes_at; // 0 unless it sleeps.
    int64_t queued_at;
};

struct processor {
    struct runner *holder;
    int64_t turn_ends;
};

struct limit {
    double quota_ms;
    struct fact cpu_stat;
    int64_t phase;
    int64_t pool;
    int64_t runtime[MOST_CPUS]; // What each has drawn from the pool.
    int64_t throttled_at[MOST_CPUS];
};

struct kernel {
    const struct bandwidth_case *play;
    struct schedule *schedule;
    uint64_t random;
    int64_t now;
    struct limit limits[2];
    size_t limit_count;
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
                      (struct schedule_task){tid, basename(path), 'S', .cgroup = cgroup});
        kernel->runners[kernel->runner_count++] =
            (struct runner){load,
                            tid,
                            i % kernel->play->cpus,
                            cgroup,
                            .work_left = next_work(kernel, load),
                            .wakes_at = about(kernel, TICK)};
    }
}

static void add_limit(struct kernel *kernel, uint64_t cgroup, double quota_ms) {
    const struct bandwidth_case *play = kernel->play;
    kernel->limits[kernel->limit_count++] =
        (struct limit){quota_ms,
                       {FACT_CPU_STAT, .cpu_stat = {cgroup}},
                       (int64_t)random_below(&kernel->random, (uint64_t)steps(play->period_ms)),
                       steps(quota_ms)};
    if (!play->hides_quota)
        synthetic_fact(schedule_trace(kernel->schedule),
                       (struct fact){FACT_QUOTA, .quota = {cgroup, (uint64_t)(quota_ms * 1e6),
                                                           (uint64_t)(play->period_ms * 1e6), ""}});
}

static bool is_under(const struct runner *runner, const struct limit *limit) {
    return runner->cgroup == VICTIM ||
           (runner->cgroup == SIBLING && limit->cpu_stat.cpu_stat.cgroup == POD);
}

static bool is_throttled(const struct kernel *kernel, const struct runner *runner) {
    for (size_t i = 0; i < kernel->limit_count; i++)
        if (is_under(runner, &kernel->limits[i]) && kernel->limits[i].throttled_at[runner->cpu])
            return true;
    return false;
}

// False if the CPU is still without any.
static bool draw_runtime(struct limit *limit, uint32_t cpu, int64_t wanted) {
    int64_t missing = wanted - limit->runtime[cpu],
            drawn = missing < limit->pool ? missing : limit->pool;
    limit->pool -= drawn;
    limit->runtime[cpu] += drawn;
    return limit->runtime[cpu] > 0;
}

static void begin_period(struct kernel *kernel, struct limit *limit) {
    limit->pool = steps(limit->quota_ms);
    limit->cpu_stat.cpu_stat.periods++;
    bool any = false;
    for (uint32_t cpu = 0; cpu < kernel->play->cpus; cpu++) {
        any |= limit->throttled_at[cpu];
        if (!limit->throttled_at[cpu] || !draw_runtime(limit, cpu, 1))
            continue;
        limit->cpu_stat.cpu_stat.throttled_ns +=
            (uint64_t)(kernel->now - limit->throttled_at[cpu]) * (NS_PER_MS / STEPS_PER_MS);
        limit->throttled_at[cpu] = 0;
        for (size_t i = 0; i < kernel->runner_count; i++) {
            struct runner *runner = &kernel->runners[i];
            if (runner->cpu == cpu && is_under(runner, limit) && !runner->wakes_at &&
                !is_throttled(kernel, runner)) {
                runner->parked = false;
                runner->queued_at = kernel->now + about(kernel, TICK);
            }
        }
    }
    limit->cpu_stat.cpu_stat.throttled_periods += any;
}

static void check_limits(struct kernel *kernel, const struct runner *holder) {
    uint32_t cpu = holder->cpu;
    for (struct limit *limit = kernel->limits; limit < kernel->limits + kernel->limit_count;
         limit++)
        if (is_under(holder, limit) && limit->runtime[cpu] <= 0 && !limit->throttled_at[cpu] &&
            !draw_runtime(limit, cpu, BANDWIDTH_SLICE))
            limit->throttled_at[cpu] = kernel->now;
}

static struct runner *longest_queued(struct kernel *kernel, uint32_t cpu) {
    struct runner *best = nullptr;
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
    if (holder && (sleeps || kernel->now % TICK == 0))
        check_limits(kernel, holder);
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
                            : nullptr,
                        cpu->holder ? cpu->holder->tid : SCHEDULE_IDLE);
}

static void pass_step(struct kernel *kernel, struct runner *runner) {
    struct processor *cpu = &kernel->cpus[runner->cpu];
    if (runner->wakes_at)
        return;
    if (runner == cpu->holder) {
        runner->work_left--;
        for (size_t i = 0; i < kernel->limit_count; i++)
            kernel->limits[i].runtime[runner->cpu] -= is_under(runner, &kernel->limits[i]);
    } else if (runner->cgroup == (kernel->play->watches_sibling ? SIBLING : VICTIM)) {
        struct bandwidth_truth *truth = &kernel->truth;
        *(is_throttled(kernel, runner)            ? &truth->throttled_ms
          : cpu->holder->cgroup == runner->cgroup ? &truth->behind_self_ms
                                                  : &truth->behind_hog_ms) += 1.0 / STEPS_PER_MS;
    }
}

static void read_cpu_stat(struct kernel *kernel) {
    for (size_t i = 0; i < kernel->limit_count && !kernel->play->hides_quota; i++) {
        kernel->limits[i].cpu_stat.time = schedule_time(ms_now(kernel));
        synthetic_fact(schedule_trace(kernel->schedule), kernel->limits[i].cpu_stat);
    }
}

static void take_step(struct kernel *kernel) {
    for (size_t i = 0; i < kernel->runner_count; i++) {
        struct runner *runner = &kernel->runners[i];
        if (runner->wakes_at != kernel->now)
            continue;
        runner->wakes_at = 0;
        // Half of them go to the front.
        runner->queued_at = random_below(&kernel->random, 2) ? kernel->now : 0;
        schedule_wake(kernel->schedule, runner->cpu, ms_now(kernel), nullptr, runner->tid);
    }
    for (uint32_t cpu = 0; cpu < kernel->play->cpus; cpu++)
        schedule_cpu(kernel, cpu);
    for (size_t i = 0; i < kernel->runner_count; i++)
        pass_step(kernel, &kernel->runners[i]);
}

struct bandwidth_truth simulate_bandwidth(const char *path, const struct bandwidth_case *play) {
    struct schedule_host host = {SCHEDULE_CPUS, BANDWIDTH_LENGTH_MS, play->cpus};
    struct kernel kernel = {play, schedule_create(path, host), play->seed << 32};
    add_load(&kernel, &(struct bandwidth_load){}, POD, "/pod");
    add_load(&kernel, &play->victim, VICTIM, "/pod/victim");
    add_load(&kernel, &play->sibling, SIBLING, "/pod/sibling");
    add_load(&kernel, &play->hog, HOG, "/hog");
    add_limit(&kernel, VICTIM, play->quota_ms);
    if (play->pod_quota_ms > 0)
        add_limit(&kernel, POD, play->pod_quota_ms);
    read_cpu_stat(&kernel);
    int64_t period = steps(play->period_ms), poll = steps(play->poll_ms > 0 ? play->poll_ms : 100);
    int64_t next_poll = poll;
    for (kernel.now = 1; kernel.now < steps(BANDWIDTH_LENGTH_MS); kernel.now++) {
        for (size_t i = 0; i < kernel.limit_count; i++)
            if (kernel.now % period == kernel.limits[i].phase)
                begin_period(&kernel, &kernel.limits[i]);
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
