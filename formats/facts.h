// What a recorder learned outside the rings. Each fact has a time, some numbers and some strings;
// docs/format.md gives their meanings. A kind may gain fields at the end of either list, which
// read as 0 or "" in older traces.
#pragma once

#include "formats/cursor.h"
#include "src/buffer.h"

enum fact_kind {
    FACT_UNKNOWN = 0,
    FACT_PROPERTY = 1,
    FACT_WALL_CLOCK = 2,
    FACT_START = 3, // All events are on from this time.
    FACT_STOP = 4,  // All events were still on at this time.
    FACT_THREAD = 5,
    FACT_QUOTA = 6,
    FACT_CPU_STAT = 7,
    FACT_COUNTER = 8,
    FACT_LOST = 9,
    FACT_CONTAINER = 10,
    FACT_FILE = 11,
    FACT_TRACEPOINT = 12,
    FACT_KIND_COUNT
};

enum thread_flag {
    THREAD_KERNEL = 1 << 0,
    THREAD_TARGET = 1 << 1, // Its switches are recorded.
};

enum file_role {
    FILE_ELF = 0, // A program, a library, the vdso, the kernel or a module.
    FILE_KALLSYMS = 1,
    FILE_PERF_MAP = 2, // Each blob continues the process's map.
    FILE_JITDUMP = 3,  // Each blob continues the process's dump.
};

// Each member of the union has its numbers first, then its strings.
struct fact {
    enum fact_kind kind;
    uint64_t time;
    union {
        struct {
            const char *key, *value;
        } property;
        struct {
            uint64_t epoch_ns;
        } wall_clock;
        struct {
            uint64_t pid, tid, flags, cgroup;
            uint64_t state;   // The letter in /proc/PID/stat.
            uint64_t user_ip; // Where it entered the kernel, if it is asleep and we may know.
            const char *kernel_stack; // Function names, innermost first, one a line.
        } thread;
        struct {
            uint64_t cgroup, quota_ns, period_ns;
            const char *cpu_path; // The path in the cpu controller's hierarchy.
        } quota;
        struct {
            uint64_t cgroup, periods, throttled_periods, throttled_ns;
        } cpu_stat;
        struct {
            uint64_t event, cpu, value, enabled_ns, running_ns;
        } counter;
        struct {
            uint64_t records; // In all rings, over the whole recording.
        } lost;
        struct {
            const char *pod_uid, *namespace, *pod, *name, *id;
        } container;
        struct {
            uint64_t role;
            uint64_t blob; // 0 if the trace only names the file.
            uint64_t pid;  // For a JIT file.
            uint64_t device_major, device_minor, inode, inode_generation;
            const char *path;
            const char *build_id; // In hexadecimal.
        } file;
        struct {
            uint64_t id;
            const char *system, *format;
        } tracepoint;
    };
};

void fact_encode(const struct fact *fact, struct buffer *out);
// Skips unknown kinds. Strings point into the cursor's bytes. False at the end, where
// `facts->overrun` tells whether a broken fact was the reason.
bool fact_next(struct cursor *facts, struct fact *fact);
