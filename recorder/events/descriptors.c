#include "recorder/events/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "recorder/capture/proc.h"
#include "src/file.h"
#include "src/parse.h"

#define EFFICIENCY_PMU "/sys/bus/event_source/devices/cpu_atom"
#define PMU_TYPE_SHIFT 32
#define MOST_ATTACH_ROUNDS 8
#define MOST_THREAD_TRIES 3

// What events are opened on.
struct subject {
    int id; // A tid, a cgroup's descriptor, or -1 for whatever runs.
    bool is_target;
    bool inherits;
};

static void find_efficiency_cpus(struct descriptors *descriptors) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    const char *text = read_text(&contents, EFFICIENCY_PMU "/type");
    descriptors->efficiency_pmu = text ? strtoull(text, nullptr, 10) : 0;
    if (text && (text = read_text(&contents, EFFICIENCY_PMU "/cpus")))
        error_destroy(parse_cpu_list(text, &descriptors->efficiency_cpus));
}

static struct error *open_one(struct descriptors *descriptors, struct event *event,
                              struct subject subject, uint32_t place, int leader) {
    struct plan *plan = descriptors->plan;
    uint32_t cpu = plan->target->online_cpus.items[place];
    struct perf_event_attr attr = event->attr;
    attr.inherit &= subject.inherits;
    if ((attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE) &&
        u32_vector_has(&descriptors->efficiency_cpus, cpu))
        attr.config |= descriptors->efficiency_pmu << PMU_TYPE_SHIFT;
    int fd = open_event(&attr, subject.id, cpu, leader,
                        event->flags & EVENT_CGROUP ? PERF_FLAG_PID_CGROUP : 0);
    if (fd < 0) {
        int code = errno;
        struct error *error = explain_refusal(&plan->abilities, event->name, &attr);
        error->code = code;
        return error;
    }
    vector_push(&descriptors->list,
                (struct descriptor){fd, event_index(&plan->events, event), place});
    const struct stream *stream =
        drain_stream(descriptors->drain, place, event_writes_sideband(event));
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
        (event_writes_records(event) && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, stream->ring.fd) != 0))
        return error_from_errno("cannot connect %s to its ring", event->name);
    vector_push(&event->ids, id);
    return nullptr;
}

// The sideband, or all the other events.
static struct error *open_on_cpu(struct descriptors *descriptors, struct subject subject,
                                 uint32_t place, bool sideband) {
    struct plan *plan = descriptors->plan;
    const struct target *target = plan->target;
    bool is_recorded = u32_vector_has(&target->cpus, target->online_cpus.items[place]);
    int leader = -1;
    vector_for_each (event, &plan->events.list) {
        if (event_writes_sideband(event) != sideband ||
            event_is_on_target(event, target) != subject.is_target ||
            (!sideband && is_recorded == !!(event->flags & EVENT_OTHER_CPUS)))
            continue;
        bool is_member = event->leader != event_index(&plan->events, event);
        RETURN_IF_ERROR(open_one(descriptors, event, subject, place, is_member ? leader : -1));
        leader = is_member ? leader : vector_last(&descriptors->list)->fd;
    }
    return nullptr;
}

// Sideband comes from every CPU, since a task that we record may map a file on one that we do not.
// It comes first, so that no thread that inherited anything is opened a second time.
static struct error *open_subject(struct descriptors *descriptors, struct subject subject) {
    for (int sideband = 1; sideband >= 0; sideband--)
        for (uint32_t place = 0; place < descriptors->drain->cpu_count; place++)
            RETURN_IF_ERROR(open_on_cpu(descriptors, subject, place, sideband));
    descriptors->subjects += subject.is_target;
    return nullptr;
}

static bool is_exiting(uint32_t tid) {
    struct task_stat stat;
    return !proc_read_stat(tid, &stat) || stat.is_exiting;
}

static struct error *open_thread(struct descriptors *descriptors, uint32_t tid) {
    bool inherits = !u32_vector_has(&descriptors->plan->target->tids, tid);
    struct error *error = open_subject(descriptors, (struct subject){(int)tid, true, inherits});
    int code = error ? error->code : 0;
    bool is_denied = code == EACCES || code == EPERM;
    // It exited while we were attaching. Newer kernels say ENODEV of a leader whose task has.
    bool is_gone =
        code == ESRCH || code == ENOENT || ((is_denied || code == ENODEV) && is_exiting(tid));
    if (!is_gone && !is_denied)
        return error;
    error_destroy(error);
    if (is_gone)
        return nullptr;
    return error_create("task %u may not be recorded: that needs its own user, root or CAP_PERFMON",
                        tid);
}

// A child that it starts halfway through inherits only some events. Closing takes those from the
// child too, which then is like any thread that is not yet covered.
static struct error *open_whole_thread(struct descriptors *descriptors, uint32_t tid,
                                       struct map *covered) {
    size_t first = descriptors->list.count, subjects = descriptors->subjects;
    for (int tries = 1;; tries++) {
        RETURN_IF_ERROR(open_thread(descriptors, tid));
        CLEANUP(map_deinit) struct map births = {};
        drain_find_births(descriptors->drain, &births);
        bool again = false;
        map_for_each (birth, &births) {
            bool is_partial = birth->value == tid && tries < MOST_THREAD_TRIES;
            again |= is_partial;
            if (!is_partial)
                map_set(covered, birth->key, true);
        }
        if (!again)
            return nullptr;
        while (descriptors->list.count > first)
            close(descriptors->list.items[--descriptors->list.count].fd);
        descriptors->subjects = subjects;
    }
}

// Threads that are born meanwhile have inherited the events if they have a FORK record.
static struct error *attach(struct descriptors *descriptors) {
    CLEANUP(map_deinit) struct map covered = {};
    for (size_t round = 0, opened = 1; opened && round < MOST_ATTACH_ROUNDS; round++) {
        AUTO_VECTOR u32_vector tids = {};
        target_list_threads(descriptors->plan->target, &tids);
        opened = 0;
        vector_for_each (tid, &tids) {
            drain_find_births(descriptors->drain, &covered);
            if (map_get(&covered, *tid))
                continue;
            map_set(&covered, *tid, true);
            RETURN_IF_ERROR(open_whole_thread(descriptors, *tid, &covered));
            opened++;
        }
    }
    return descriptors->subjects ? nullptr
                                 : error_create("the target exited before it could be recorded");
}

static struct error *open_cgroup(struct descriptors *descriptors, const char *path) {
    AUTO_FREE char *folder =
        string_format("%s%s", descriptors->plan->target->hierarchy.mount, path);
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot open %s", folder);
    return error_within(open_subject(descriptors, (struct subject){fd, true}), "cgroup %s", path);
}

struct error *descriptors_init(struct descriptors *descriptors, struct plan *plan,
                               struct drain *drain) {
    *descriptors = (struct descriptors){plan, drain};
    find_efficiency_cpus(descriptors);
    const struct target *target = plan->target;
    RETURN_IF_ERROR(open_subject(descriptors, (struct subject){-1, false}));
    if (target->kind == TARGET_CPUS)
        RETURN_IF_ERROR(open_subject(descriptors, (struct subject){-1, true}));
    vector_for_each (path, &target->cgroups)
        RETURN_IF_ERROR(open_cgroup(descriptors, *path));
    if (target_is_tasks(target))
        RETURN_IF_ERROR(attach(descriptors));
    return event_table_index(&plan->events);
}

void descriptors_deinit(struct descriptors *descriptors) {
    vector_for_each (descriptor, &descriptors->list)
        close(descriptor->fd);
    vector_deinit(&descriptors->list);
    vector_deinit(&descriptors->efficiency_cpus);
}

static const struct event *event_of(const struct descriptors *descriptors,
                                    const struct descriptor *descriptor) {
    return &descriptors->plan->events.list.items[descriptor->event];
}

void descriptors_enable(const struct descriptors *descriptors, bool profiled) {
    // Backwards, so that stacks and wakeups are on before the first switch record.
    for (size_t i = descriptors->list.count; i--;) {
        const struct event *event = event_of(descriptors, &descriptors->list.items[i]);
        if (event->attr.disabled && !event->attr.enable_on_exec &&
            !!(event->flags & EVENT_PROFILED) == profiled)
            ioctl(descriptors->list.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
    }
}

void descriptors_disable(const struct descriptors *descriptors) {
    for (int profiled = 1; profiled >= 0; profiled--)
        vector_for_each (descriptor, &descriptors->list)
            if (!!(event_of(descriptors, descriptor)->flags & EVENT_PROFILED) == profiled)
                ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool descriptors_have_hung_up(struct descriptors *descriptors) {
    for (; descriptors->first_alive < descriptors->list.count; descriptors->first_alive++) {
        const struct descriptor *descriptor = &descriptors->list.items[descriptors->first_alive];
        struct pollfd state = {descriptor->fd};
        // It hangs up once its thread and all that inherited from it have exited.
        if (descriptor->event == 0 && (poll(&state, 1, 0) < 0 || !(state.revents & POLLHUP)))
            return false;
    }
    return true;
}
