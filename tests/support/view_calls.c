#include "tests/support/view_calls.h"

#include "analyzer/options.h"
#include "analyzer/views/views.h"
#include "src/parse.h"

static const char *const calls_with_options[] = {
    "--children -g graph,0 --idle",
    "-g fractal,5,callee --inline --sort srcline",
    "--hierarchy --sort pod,container,cgroup,tid",
    "-I 1 --sort cpu,pid -g flat --format json",
    "--time 0.0005, -C 0 --focus step --format folded -g 5",
    "--off-cpu -g --sort state,syscall,caller,waker",
    "--wall --format folded",
    "stat -I 1 --per-cpu",
    "stat --sort pod",
    "cgroups -I 1 --depth 1",
    "neighbours -I 1 --sort container,comm,cpu",
    "threads --histogram",
    "waits --per-stack 2",
    "script -F +pid",
};

static choice_lister *format_names() {
    const struct command_option *option = cganalyze_command.options;
    while (strcmp(option->name, "format") != 0)
        option++;
    return option->choices;
}

const string_vector *view_calls() {
    static string_vector calls;
    if (calls.count)
        return &calls;
    for (size_t view = 0; view < view_count; view++)
        for (size_t format = 0; format_names()(format); format++)
            if (views[view].formats >> format & 1)
                vector_push(&calls, string_format("%s --format %s", views[view].name,
                                                  format_names()(format)));
    for (size_t i = 0; i < ARRAY_SIZE(calls_with_options); i++)
        vector_push(&calls, string_copy(calls_with_options[i]));
    return &calls;
}

enum exit_status run_view_call(const char *call, const char *trace, const char *output) {
    AUTO_FREE char *line = string_format("cganalyze %s -j 1 -o %s %s %s", call, output, trace,
                                         has_prefix(call, "diff") ? trace : "");
    AUTO_VECTOR VECTOR(char *) words = {};
    for (char *rest = line; !words.count || *vector_last(&words);)
        vector_push(&words, strtok_r(rest, " ", &rest));
    return run_cganalyze((int)words.count - 1, words.items);
}
