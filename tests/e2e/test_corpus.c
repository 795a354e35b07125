// Other people's recordings, in the folder that CG_CORPUS names. Its index.tsv begins each line
// with a file's name, its number of samples, and whether perf 6.1 reads it.
#include <inttypes.h>
#include <stdio.h>

#include "tests/support/perf_report.h"
#include "tests/support/trace_checks.h"

struct recording {
    const char *path;
    uint64_t samples;
    bool perf_reads_it;
};

static void for_each_recording(void (*check)(const struct recording *)) {
    const char *folder = getenv("CG_CORPUS");
    if (!folder)
        skip_because("CG_CORPUS names no folder of recordings");
    char *lines = run_ok("tail -n +2 \"$CG_CORPUS/index.tsv\"");
    assert_true(*lines);
    for (char *line; (line = strsep(&lines, "\n")) && *line;) {
        struct recording recording;
        recording.path = arena_format(test_arena(), "%s/%s", folder, strsep(&line, "\t"));
        recording.samples = strtoull(strsep(&line, "\t"), nullptr, 10);
        recording.perf_reads_it = strcmp(strsep(&line, "\t"), "yes") == 0;
        check(&recording);
    }
}

static void check_count(const struct recording *recording) {
    AUTO_TRACE trace = trace_of_path(recording->path);
    struct trace_contents contents = read_contents(trace);
    assert_string_equal(notes_text(trace->damage), "");
    if (contents.samples != recording->samples || contents.broken)
        fail_msg("%s: %" PRIu64 " samples of %" PRIu64 ", and %" PRIu64 " broken records",
                 recording->path, contents.samples, recording->samples, contents.broken);
}

static void each_has_the_samples_that_the_index_says(void **state) {
    for_each_recording(check_count);
}

static void check_against_perf(const struct recording *recording) {
    if (recording->perf_reads_it)
        assert_agrees_with_perf(recording->path);
    else
        run_ok("cganalyze '%s'", recording->path);
}

static void weights_per_event_comm_and_dso_are_those_of_perf(void **state) {
    skip_without_program("perf");
    for_each_recording(check_against_perf);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_has_the_samples_that_the_index_says),
        cmocka_unit_test(weights_per_event_comm_and_dso_are_those_of_perf),
    };
    return RUN_TESTS(tests);
}
