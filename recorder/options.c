#include "recorder/options.h"

#include <unistd.h>

#include "src/parse.h"

#define DEFAULT_COPY_SIZE 8192
#define LARGEST_COPY_SIZE 65528
#define LARGEST_RING (1024 * MIB)
#define MOST_PAGES 65535

static const char *const stack_kinds[] = {"fp", "dwarf", "none"};
static const char *const switch_details[] = {"stacks", "times", "none"};

static const char *stack_kind_name(size_t index) {
    return index < ARRAY_SIZE(stack_kinds) ? stack_kinds[index] : nullptr;
}

const char *switch_detail_name(size_t index) {
    return index < ARRAY_SIZE(switch_details) ? switch_details[index] : nullptr;
}

static struct error *set_call_graph(void *field, const char *value) {
    CLEANUP(string_vector_deinit) string_vector parts = {};
    split_list(value, &parts);
    size_t kind;
    RETURN_IF_ERROR(parse_choice("method", parts.count ? parts.items[0] : "", stack_kinds, &kind));
    if (parts.count > (kind == STACKS_COPIED ? 2 : 1))
        return error_wrong_call("'%s' is not fp, dwarf[,BYTES] or none", value);
    uint64_t size = DEFAULT_COPY_SIZE;
    if (parts.count == 2)
        RETURN_IF_ERROR(parse_size(parts.items[1], &size));
    if (!size || size > 64 * KIB)
        return error_wrong_call("the kernel copies from 8 to %d bytes", LARGEST_COPY_SIZE);
    size = min_u64((size + 7) / 8 * 8, LARGEST_COPY_SIZE);
    *(struct stack_choice *)field = (struct stack_choice){(enum stack_kind)kind, (uint32_t)size};
    return nullptr;
}

// As in perf, it leaves the method of --call-graph alone.
static struct error *want_stacks(void *field, const char *) {
    struct stack_choice *stacks = field;
    if (stacks->kind == STACKS_NONE)
        stacks->kind = STACKS_BY_FRAME_POINTER;
    return nullptr;
}

static struct error *set_switches(void *field, const char *value) {
    size_t detail;
    RETURN_IF_ERROR(parse_choice("mode", value, switch_details, &detail));
    *(enum switch_detail *)field = (enum switch_detail)detail;
    return nullptr;
}

static struct error *set_count(void *field, const char *value) {
    return refuse_zero(parse_number(value, INT64_MAX, field), field);
}

static struct error *set_frequency(void *field, const char *value) {
    *(uint64_t *)field = HIGHEST_FREQUENCY;
    return strcasecmp(value, "max") == 0 ? nullptr : set_count(field, value);
}

static struct error *set_duration(void *field, const char *value) {
    return refuse_zero(set_seconds(field, value), field);
}

static struct error *set_max_size(void *field, const char *value) {
    return refuse_zero(set_size(field, value), field);
}

static struct error *set_ring_size(void *field, const char *value) {
    uint64_t *size = field;
    RETURN_IF_ERROR(set_max_size(size, value));
    // perf counts pages. Nobody means more of them than this.
    if (*size <= MOST_PAGES && !strpbrk(value, "bBkK"))
        *size *= (uint64_t)getpagesize();
    return *size <= LARGEST_RING ? nullptr : error_wrong_call("the limit is 1 GiB");
}

#define FIELD(member) offsetof(struct recorder_settings, member)

static const struct command_option options[] = {
    {"all-cpus", 'a', nullptr, set_true, FIELD(target.all_cpus), "Record every CPU"},
    {"cpu", 'C', "CPUS", add_cpus, FIELD(target.cpus), "Record these CPUs, such as 0,2-3"},
    {"pid", 'p', "PIDS", add_ids, FIELD(target.pids),
     "Record these processes, and what they start from now on"},
    {"tid", 't', "TIDS", add_ids, FIELD(target.tids), "Record these threads"},
    {"cgroup", 'G', "CGROUPS", add_strings, FIELD(target.cgroups),
     "Record these cgroups and their descendants"},
    {"output", 'o', "FILE", set_string, FIELD(output),
     "Write here, not to trace.cgz; - is standard output"},
    {"duration", 0, "SECONDS", set_duration, FIELD(duration_ns), "Stop after this long"},
    {"max-size", 0, "SIZE", set_max_size, FIELD(max_size), "Stop once the trace has this size"},
    {"event", 'e', "EVENTS", add_strings, FIELD(events.events),
     "Sample these in place of cpu-clock"},
    {"freq", 'F', "HZ", set_frequency, FIELD(events.frequency),
     "Samples a second, or max; default 999"},
    {"count", 'c', "PERIOD", set_count, FIELD(events.period), "Sample every PERIOD events"},
    {"call-graph", 0, "METHOD", set_call_graph, FIELD(events.stacks),
     "fp (default), dwarf[,BYTES] to copy stacks, or none", .choices = stack_kind_name},
    {"stacks", 'g', nullptr, want_stacks, FIELD(events.stacks),
     "Record stacks, which is the default"},
    {"counters", 0, "EVENTS", add_strings, FIELD(events.counters),
     "Count these for each cgroup, in place of the defaults; or none"},
    {"switches", 0, "MODE", set_switches, FIELD(events.switches),
     "Context switches: stacks (default), times or none", .choices = switch_detail_name},
    {"branch-any", 'b', nullptr, set_true, FIELD(events.branches),
     "Record branch stacks, where the CPU has them"},
    {"ring-size", 'm', "SIZE", set_ring_size, FIELD(ring_size),
     "Each CPU's ring, such as 16M; a small bare number is pages"},
    {"mmap-pages", 0, "SIZE", set_ring_size, FIELD(ring_size)},
    {"threads", 0, "N", set_count, FIELD(threads),
     "Threads that drain the rings; default one for 8 CPUs"},
    {"no-symbols", 0, nullptr, set_false, FIELD(symbols), "Leave symbol tables out of the trace"},
    {"quiet", 'q', nullptr, set_true, FIELD(quiet), "Print no summary"},
};

const struct command cgrec_command = {
    .name = "cgrec",
    .usage = "[OPTIONS] [--] [COMMAND [ARG...]]",
    .summary = "Records what ran and what waited, into a trace for cganalyze.",
    .examples = "  cgrec ./server --port 8080\n"
                "  sudo cgrec -a sleep 10\n"
                "  sudo cgrec -p 185,175 --duration 30 --call-graph dwarf\n",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .options_end_at_first_word = true,
    .common_options = " all-cpus pid cgroup output duration event freq call-graph switches ",
    .description = "With no target, cgrec records COMMAND and its descendants. With one, COMMAND "
                   "only sets how long. SIGINT, SIGTERM and SIGHUP finish the trace. The file has "
                   "mode 0600, and an existing one is kept as FILE.old. Every list is "
                   "comma-separated and may be repeated.",
    .exit_status = "That of COMMAND; 125 if cgrec fails; 126 or 127 if COMMAND cannot be run.",
};

static struct error *check_combination(const struct recorder_settings *settings) {
    const struct target_choice *target = &settings->target;
    bool has_tasks = target->pids.count || target->tids.count;
    if (has_tasks && (target->all_cpus || target->cgroups.count))
        return error_wrong_call("-p and -t go with neither -a nor -G; record the wider target, and "
                                "filter in cganalyze");
    if (settings->events.frequency && settings->events.period)
        return error_wrong_call("-F and -c do not go together");
    if (!has_tasks && !target->all_cpus && !target->cpus.count && !target->cgroups.count &&
        !settings->line.words.count)
        return error_wrong_call("name a command to run, or a target: -a, -C, -p, -t or -G; see "
                                "cgrec --help");
    return nullptr;
}

struct error *recorder_settings_init(struct recorder_settings *settings, int argc, char **argv) {
    *settings = (struct recorder_settings){
        .output = "trace.cgz", .duration_ns = UINT64_MAX, .max_size = UINT64_MAX, .symbols = true};
    RETURN_IF_ERROR(command_line_parse(&cgrec_command, argc, argv, settings, &settings->line));
    return settings->line.answered ? nullptr : check_combination(settings);
}

void recorder_settings_deinit(struct recorder_settings *settings) {
    vector_deinit(&settings->target.cpus);
    vector_deinit(&settings->target.pids);
    vector_deinit(&settings->target.tids);
    string_vector_deinit(&settings->target.cgroups);
    string_vector_deinit(&settings->events.events);
    string_vector_deinit(&settings->events.counters);
    command_line_deinit(&settings->line);
}
