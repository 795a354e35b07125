#include "recorder/capture/target.h"

#include <unistd.h>

#include "recorder/capture/proc.h"
#include "src/parse.h"

char *format_cpu_list(const u32_vector *cpus) {
    struct buffer text = {};
    for (size_t first = 0, last = 0; first < cpus->count; first = ++last) {
        while (last + 1 < cpus->count && cpus->items[last + 1] == cpus->items[last] + 1)
            last++;
        buffer_format(&text, "%s%u", first ? "," : "", cpus->items[first]);
        if (last > first)
            buffer_format(&text, "-%u", cpus->items[last]);
    }
    return buffer_string(&text);
}

static struct error *choose_cpus(struct target *target, const u32_vector *chosen,
                                 const char *online) {
    RETURN_IF_ERROR(error_within(parse_cpu_list(online, &target->online_cpus), "online CPUs"));
    vector_for_each (cpu, chosen) {
        if (u32_vector_has(&target->online_cpus, *cpu))
            continue;
        AUTO_FREE char *list = format_cpu_list(&target->online_cpus);
        return error_create("-C: CPU %u is not online; those that are: %s", *cpu, list);
    }
    vector_for_each (cpu, &target->online_cpus)
        if (!chosen->count || u32_vector_has(chosen, *cpu))
            vector_push(&target->cpus, *cpu);
    return nullptr;
}

// 0 if there is no such task.
static uint32_t process_of(uint32_t tid) {
    CLEANUP(task_status_deinit) struct task_status status;
    return proc_read_status(tid, &status) ? status.pid : 0;
}

static struct error *choose_tasks(struct target *target, const struct target_choice *choice) {
    vector_for_each (id, &choice->pids) {
        uint32_t pid = process_of(*id);
        if (!pid)
            return error_create("-p: process %u does not exist", *id);
        if (!u32_vector_has(&target->pids, pid))
            vector_push(&target->pids, pid);
    }
    vector_for_each (tid, &choice->tids) {
        uint32_t pid = process_of(*tid);
        if (!pid)
            return error_create("-t: thread %u does not exist", *tid);
        if (!u32_vector_has(&target->pids, pid) && !u32_vector_has(&target->tids, *tid))
            vector_push(&target->tids, *tid);
    }
    return nullptr;
}

// A cgroup may be named by its folder, by its path from the mount, or as /proc/PID/cgroup has it.
static char *find_cgroup(const struct hierarchy *hierarchy, const char *name) {
    const char *prefixes[] = {hierarchy->mount, hierarchy->root, ""};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (*prefixes[i] && !path_is_within(name, prefixes[i]))
            continue;
        AUTO_FREE char *typed =
            string_format("%s/%s", hierarchy->mount, name + strlen(prefixes[i]));
        AUTO_FREE char *folder = realpath(typed, nullptr);
        if (!folder || !path_is_within(folder, hierarchy->mount))
            continue;
        const char *path = folder + strlen(hierarchy->mount);
        if (hierarchy_id(hierarchy, path))
            return string_copy(*path ? path : "/");
    }
    return nullptr;
}

static struct error *choose_cgroups(struct target *target, const string_vector *names) {
    CLEANUP(string_vector_deinit) string_vector paths = {};
    vector_for_each (name, names) {
        if (!target->hierarchy.mount)
            return error_create("-G: no cgroup hierarchy with the perf_event controller is "
                                "mounted; mount cgroup2");
        char *path = find_cgroup(&target->hierarchy, *name);
        if (!path)
            return error_create("-G: there is no cgroup '%s' in %s", *name,
                                target->hierarchy.mount);
        vector_push(&paths, path);
    }
    // Events on a cgroup cover its descendants, which must not be counted twice.
    vector_for_each (path, &paths) {
        bool covered = string_vector_has(&target->cgroups, *path);
        vector_for_each (other, &paths)
            covered |= strcmp(*path, *other) != 0 && path_is_within(*path, *other);
        if (!covered)
            vector_push(&target->cgroups, string_copy(*path));
    }
    return nullptr;
}

static struct error *check_proc() {
    char self[16] = "";
    if (readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, nullptr, 10) == getpid())
        return nullptr;
    return error_create("/proc is missing, or shows another PID namespace; mount this one's, as "
                        "unshare --mount-proc does");
}

// The kernel's records would have the host's times, and ours the namespace's.
static struct error *check_clock() {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    char *offsets = read_text(&contents, "/proc/self/timens_offsets");
    if (!offsets || !strpbrk(strsep(&offsets, "\n"), "123456789"))
        return nullptr;
    return error_create("this time namespace shifts the monotonic clock; record from outside it");
}

struct error *target_init(struct target *target, const struct target_choice *choice,
                          const char *online_cpus) {
    *target = (struct target){.kind = choice->pids.count                       ? TARGET_PROCESSES
                                      : choice->tids.count                     ? TARGET_THREADS
                                      : choice->cgroups.count                  ? TARGET_CGROUPS
                                      : choice->all_cpus || choice->cpus.count ? TARGET_CPUS
                                                                               : TARGET_COMMAND};
    RETURN_IF_ERROR(check_proc());
    RETURN_IF_ERROR(check_clock());
    hierarchy_init(&target->hierarchy, "perf_event");
    RETURN_IF_ERROR(choose_cpus(target, &choice->cpus, online_cpus));
    RETURN_IF_ERROR(choose_tasks(target, choice));
    return choose_cgroups(target, &choice->cgroups);
}

void target_deinit(struct target *target) {
    vector_deinit(&target->online_cpus);
    vector_deinit(&target->cpus);
    vector_deinit(&target->pids);
    vector_deinit(&target->tids);
    string_vector_deinit(&target->cgroups);
    hierarchy_deinit(&target->hierarchy);
}

const char *target_kind_name(enum target_kind kind) {
    static const char *const names[] = {"command", "processes", "threads", "cgroups", "cpus"};
    return names[kind];
}

void target_list_threads(const struct target *target, u32_vector *tids) {
    AUTO_VECTOR u32_vector everyone = {};
    if (target->kind == TARGET_CPUS)
        proc_list_processes(&everyone);
    const u32_vector *pids = target->kind == TARGET_CPUS ? &everyone : &target->pids;
    vector_for_each (pid, pids)
        proc_list_threads(*pid, tids);
    vector_for_each (tid, &target->tids)
        vector_push(tids, *tid);
    vector_for_each (path, &target->cgroups)
        hierarchy_list_subtree(&target->hierarchy, *path, tids);
}
