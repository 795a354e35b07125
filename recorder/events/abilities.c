#include "recorder/events/abilities.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "recorder/capture/proc.h"
#include "recorder/events/spec.h"
#include "src/file.h"

#define USUAL_PARANOID 2
#define USUAL_HIGHEST_FREQUENCY 100000

int open_event(const struct perf_event_attr *attr, int pid, uint32_t cpu, int leader,
               unsigned long flags) {
    struct perf_event_attr copy = *attr; // The kernel may write its own size into it.
    return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr blank_attr(const struct abilities *abilities) {
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = COMMON_FIELDS,
        .read_format = PERF_FORMAT_ID | (abilities->lost_counts ? READ_FORMAT_LOST : 0),
        .disabled = 1,
        .exclude_kernel = !abilities->kernel,
        .exclude_hv = !abilities->kernel,
        .exclude_callchain_kernel = !abilities->kernel,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static int64_t read_setting(const char *name, int64_t usual) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    const char *text = read_text(&contents, "/proc/sys/kernel/%s", name);
    return text ? strtoll(text, nullptr, 10) : usual;
}

static bool opens(struct perf_event_attr attr, int pid, uint32_t cpu) {
    AUTO_CLOSE int fd = open_event(&attr, pid, cpu, -1, 0);
    return fd >= 0;
}

static struct error *explain_total_refusal(const struct abilities *abilities) {
    if (errno == ENOSYS)
        return error_create("there are no perf events here: the kernel lacks CONFIG_PERF_EVENTS, "
                            "or a sandbox hides perf_event_open");
    if (errno != EACCES && errno != EPERM)
        return error_from_errno("cannot open any perf event");
    if (abilities->paranoid > USUAL_PARANOID)
        return error_create("perf events are not permitted: kernel.perf_event_paranoid is %d; run "
                            "as root, or set it to 2 with sysctl",
                            abilities->paranoid);
    return error_create("perf events are not permitted, though kernel.perf_event_paranoid is %d; "
                        "in a container, add CAP_PERFMON, or allow perf_event_open in its seccomp "
                        "profile",
                        abilities->paranoid);
}

struct error *abilities_init(struct abilities *abilities, uint32_t online_cpu) {
    *abilities =
        (struct abilities){.paranoid = (int)read_setting("perf_event_paranoid", USUAL_PARANOID),
                           .highest_frequency = (uint64_t)read_setting("perf_event_max_sample_rate",
                                                                       USUAL_HIGHEST_FREQUENCY)};
    const struct perf_event_attr plain = blank_attr(abilities);
    if (!opens(plain, 0, online_cpu))
        return explain_total_refusal(abilities);
    abilities->cpus = opens(plain, -1, online_cpu);

    struct perf_event_attr attr = plain;
    attr.exclude_kernel = 0;
    abilities->kernel = opens(attr, 0, online_cpu);
    attr = plain;
    attr.sample_type |= PERF_SAMPLE_CGROUP;
    abilities->cgroups = opens(attr, 0, online_cpu);
    attr = plain;
    attr.ksymbol = 1;
    abilities->kernel_symbols = opens(attr, 0, online_cpu);
    attr = plain;
    attr.read_format |= READ_FORMAT_LOST;
    abilities->lost_counts = opens(attr, 0, online_cpu);
    return nullptr;
}

struct error *explain_refusal(const struct abilities *abilities, const char *name,
                              const struct perf_event_attr *attr) {
    if (errno == EMFILE)
        return error_create(
            "cannot open %s: the limit of %ju descriptors is too low; raise it with "
            "ulimit -n, or record fewer threads or CPUs",
            name, (uintmax_t)descriptor_limit());
    if (errno == EACCES || errno == EPERM)
        return error_create("%s is not permitted: it needs root or CAP_PERFMON, since "
                            "kernel.perf_event_paranoid is %d",
                            name, abilities->paranoid);
    if (needs_pmu(attr) && (errno == ENOENT || errno == ENODEV || errno == ENXIO ||
                            errno == EOPNOTSUPP || errno == EINVAL))
        return error_create("this CPU cannot give %s, and a virtual one often has no counters at "
                            "all; cpu-clock works everywhere",
                            name);
    return error_from_errno("cannot open %s", name);
}
