#include "recorder/events/plan.h"

#include <unistd.h>

#include "recorder/capture/budget.h"
#include "recorder/events/registers.h"

// Descriptors for other things: the rings and the events on CPUs, the output, /proc.
#define RESERVED_PER_CPU 5
#define RESERVED 32
#define LINGER_US 50000

void plan_leave_out(struct plan *plan, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vector_push(&plan->left_out, string_vformat(format, arguments));
    va_end(arguments);
}

char *plan_left_out(const struct plan *plan) {
    struct buffer line = {};
    vector_for_each (part, &plan->left_out)
        buffer_format(&line, "%s%s", line.size ? "; " : "", *part);
    return line.size ? buffer_string(&line) : nullptr;
}

static bool inherits(const struct plan *plan, uint32_t flags) {
    enum target_kind kind = plan->target->kind;
    return !(flags & EVENT_CPU_WIDE) && (kind == TARGET_COMMAND || kind == TARGET_PROCESSES);
}

int plan_try(struct plan *plan, const struct perf_event_attr *attr, uint32_t flags, int leader) {
    struct perf_event_attr trial = *attr;
    trial.inherit = inherits(plan, flags);
    bool on_cpu = flags & EVENT_CPU_WIDE || !target_is_tasks(plan->target);
    int fd = open_event(&trial, on_cpu ? -1 : 0, plan->target->cpus.items[0], leader, 0);
    if (fd >= 0)
        vector_push(&plan->trials, (uint32_t)fd);
    return fd;
}

struct event *plan_add(struct plan *plan, const char *name, struct perf_event_attr attr,
                       uint32_t flags) {
    attr.inherit = inherits(plan, flags);
    if (!(flags & EVENT_CPU_WIDE)) {
        flags |= target_event_flags(plan->target);
        plan->spare_events -= !!plan->spare_events;
        // The switch-in before the exec tells where the command's first slice begins.
        if (plan->target->kind == TARGET_COMMAND && attr.context_switch)
            attr.disabled = 0;
        attr.enable_on_exec = plan->target->kind == TARGET_COMMAND && attr.disabled;
    }
    return event_table_add(&plan->events, &attr, name, flags);
}

struct perf_event_attr plan_sampler(const struct plan *plan, uint32_t type, uint64_t config) {
    struct perf_event_attr attr = blank_attr(&plan->abilities);
    attr.type = type;
    attr.config = config;
    attr.sample_period = 1;
    attr.sample_type |= plan->abilities.cgroups ? PERF_SAMPLE_CGROUP : 0;
    return attr;
}

void plan_add_stack(const struct plan *plan, struct perf_event_attr *attr) {
    struct stack_choice stacks = plan->request->stacks;
    attr->sample_type |= PERF_SAMPLE_IP | (stacks.kind == STACKS_NONE ? 0 : PERF_SAMPLE_CALLCHAIN);
    if (stacks.kind == STACKS_BY_FRAME_POINTER)
        attr->sample_regs_user = CHAIN_REGISTERS;
    if (stacks.kind == STACKS_COPIED) {
        attr->sample_type |= PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = UNWIND_REGISTERS;
        attr->sample_stack_user = stacks.copy_size;
    }
    attr->sample_type |= attr->sample_regs_user ? PERF_SAMPLE_REGS_USER : 0;
}

bool plan_has_room(struct plan *plan, size_t events, const char *what) {
    if (plan->spare_events < events)
        plan_leave_out(plan, "%s (too few descriptors: raise ulimit -n)", what);
    return plan->spare_events >= events;
}

static size_t events_that_fit(const struct target *target) {
    AUTO_VECTOR u32_vector tids = {};
    if (target_is_tasks(target))
        target_list_threads(target, &tids);
    size_t cpus = target->online_cpus.count;
    uint64_t reserved = RESERVED + RESERVED_PER_CPU * cpus + descriptors_for_capture();
    return growth(reserved, descriptor_limit()) /
           (cpus * max_u64(1, tids.count + target->cgroups.count));
}

static void plan_sideband(struct plan *plan) {
    const struct abilities *abilities = &plan->abilities;
    struct perf_event_attr host = blank_attr(abilities);
    host.cgroup = abilities->cgroups;
    host.ksymbol = abilities->kernel_symbols && abilities->kernel;
    host.disabled = 0;
    // Cgroups and BPF programs are announced only where they are made, which may be anywhere.
    bool apart = abilities->cpus && plan->target->kind != TARGET_CPUS;
    struct perf_event_attr attr = apart ? blank_attr(abilities) : host;
    // Never build_id: the kernel leaks that flag into other tools' records, and perf crashes on it.
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
    attr.disabled = plan->target->kind == TARGET_COMMAND;
    plan_add(plan, "sideband", attr, 0);
    if (apart && (host.cgroup || host.ksymbol))
        plan_add(plan, "host-sideband", host, EVENT_CPU_WIDE);
}

struct error *plan_init(struct plan *plan, const struct event_request *request,
                        const struct target *target, const struct abilities *abilities) {
    *plan = (struct plan){request, target, *abilities, .spare_events = events_that_fit(target)};
    if (!target_is_tasks(target) && !abilities->cpus)
        return error_create("recording whole CPUs or cgroups needs root, CAP_PERFMON, or "
                            "kernel.perf_event_paranoid at 0, and it is %d; you can still record a "
                            "command, or your own processes with -p",
                            abilities->paranoid);
    if (request->stacks.kind == STACKS_COPIED && !UNWIND_REGISTERS)
        return error_create("--call-graph dwarf works on x86 and aarch64 only");
    if (!abilities->kernel)
        plan_leave_out(plan,
                       "kernel frames%s (they need root, CAP_PERFMON, or "
                       "kernel.perf_event_paranoid at 1, and it is %d)",
                       request->switches == SWITCHES_STACKS ? ", blocking stacks and wakeups" : "",
                       abilities->paranoid);
    if (!abilities->cgroups)
        plan_leave_out(plan, "cgroups (they need Linux 5.7 with CONFIG_CGROUP_PERF)");
    RETURN_IF_ERROR(plan_profile(plan));
    plan_sideband(plan);
    plan_switches(plan);
    RETURN_IF_ERROR(plan_counters(plan));
    return event_table_index(&plan->events);
}

// The kernel takes some 50 ms over the last event of each tracepoint, one after the other. A child
// that holds nothing else does that waiting. It lingers, in case another recording follows at once.
static void close_trials_later(const u32_vector *trials) {
    if (fork() != 0)
        return;
    for (size_t i = 0; i < trials->count; i++)
        dup2((int)trials->items[i], (int)i);
    closefrom((int)trials->count);
    (void)!chdir("/");
    usleep(LINGER_US);
    _exit(0);
}

void plan_deinit(struct plan *plan) {
    if (plan->tracefs.found.count)
        close_trials_later(&plan->trials);
    vector_for_each (fd, &plan->trials)
        close((int)*fd);
    vector_deinit(&plan->trials);
    string_vector_deinit(&plan->left_out);
    event_table_deinit(&plan->events);
    tracefs_deinit(&plan->tracefs);
}
