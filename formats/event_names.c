#include "formats/event_names.h"

#include <inttypes.h>

#include "src/buffer.h"
#include "src/parse.h"

// Each is indexed by the kernel's number.
static const char *const hardware[] = {"cycles",
                                       "instructions",
                                       "cache-references",
                                       "cache-misses",
                                       "branches",
                                       "branch-misses",
                                       "bus-cycles",
                                       "stalled-cycles-frontend",
                                       "stalled-cycles-backend",
                                       "ref-cycles"};
static const char *const software[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
static const char *const cache_results[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static void append_event(struct buffer *name, uint32_t type, uint64_t config) {
    uint32_t generic = (uint32_t)config; // On a hybrid CPU the upper half names the PMU.
    uint32_t cache = generic & 0xff, operation = generic >> 8 & 0xff, result = generic >> 16;
    if (type == PERF_TYPE_HARDWARE && generic < ARRAY_SIZE(hardware))
        buffer_append_string(name, hardware[generic]);
    else if (type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software))
        buffer_append_string(name, software[config]);
    else if (type == PERF_TYPE_HW_CACHE && cache < ARRAY_SIZE(caches) &&
             operation < ARRAY_SIZE(cache_results) && result < 2)
        buffer_format(name, "%s-%s", caches[cache], cache_results[operation][result]);
    else if (type == PERF_TYPE_RAW)
        buffer_format(name, "r%" PRIx64, config);
    else if (type == PERF_TYPE_TRACEPOINT)
        buffer_format(name, "tracepoint-%" PRIu64, config);
    else
        buffer_format(name, "pmu%" PRIu32 "/config=%#" PRIx64 "/", type, config);
}

static void append_modifiers(struct buffer *name, const struct perf_event_attr *attr) {
    bool restricted = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
    if (restricted)
        buffer_format(name, "%s%s%s", attr->exclude_kernel ? "" : "k",
                      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
    buffer_repeat(name, 'p', attr->precise_ip);
    // As in perf, an H or a G shows only where it is a surprise, given the other modifiers.
    if (attr->exclude_host || attr->exclude_guest == (restricted || attr->precise_ip))
        buffer_format(name, "%s%s", attr->exclude_host ? "" : "H", attr->exclude_guest ? "" : "G");
}

char *event_usual_name(const struct perf_event_attr *attr) {
    struct buffer name = {};
    append_event(&name, attr->type, attr->config);
    size_t bare_size = name.size;
    buffer_append_char(&name, ':');
    append_modifiers(&name, attr);
    if (name.size == bare_size + 1)
        name.size = bare_size;
    return buffer_string(&name);
}

static const char *without_alias(const char *name) {
    static const char *const aliases[][2] = {{"cpu-cycles", "cycles"},
                                             {"branch-instructions", "branches"},
                                             {"idle-cycles-frontend", "stalled-cycles-frontend"},
                                             {"idle-cycles-backend", "stalled-cycles-backend"},
                                             {"faults", "page-faults"},
                                             {"cs", "context-switches"},
                                             {"migrations", "cpu-migrations"}};
    for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
        if (strcasecmp(name, aliases[i][0]) == 0)
            return aliases[i][1];
    return name;
}

static bool take_if_named(const char *name, uint32_t type, uint64_t config,
                          struct perf_event_attr *attr) {
    CLEANUP(buffer_deinit) struct buffer usual = {};
    append_event(&usual, type, config);
    if (strcasecmp(name, buffer_string(&usual)) != 0)
        return false;
    attr->type = type;
    attr->config = config;
    return true;
}

bool event_from_name(const char *name, struct perf_event_attr *attr) {
    name = without_alias(name);
    for (size_t i = 0; i < ARRAY_SIZE(software); i++)
        if (take_if_named(name, PERF_TYPE_SOFTWARE, i, attr))
            return true;
    for (size_t i = 0; i < ARRAY_SIZE(hardware); i++)
        if (take_if_named(name, PERF_TYPE_HARDWARE, i, attr))
            return true;
    for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++)
        for (size_t kind = 0; kind < 2 * ARRAY_SIZE(cache_results); kind++)
            if (take_if_named(name, PERF_TYPE_HW_CACHE, cache | kind / 2 << 8 | kind % 2 << 16,
                              attr))
                return true;
    const char *digits = name + (has_prefix(name, "r0x") ? 3 : *name == 'r');
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (*name != 'r' || !length || length > 16 || digits[length])
        return false;
    attr->type = PERF_TYPE_RAW;
    attr->config = strtoull(digits, nullptr, 16);
    return true;
}

const char *nearest_event_name(const char *name) {
    const char *nearest = nearest_name(name, software, ARRAY_SIZE(software), sizeof *software);
    return nearest ? nearest : nearest_name(name, hardware, ARRAY_SIZE(hardware), sizeof *hardware);
}
