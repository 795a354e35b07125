#include "tests/support/perf_report.h"

#include "src/buffer.h"
#include "tests/support/csv.h"
#include "tests/support/trace_checks.h"

// Both sides write lines of "EVENT_NUMBER COMM DSO<tab>WEIGHT", which this sums and sorts.
#define SUM                                                                                        \
    "awk -F'\\t' '{sum[$1] += $2} END {for (k in sum) printf \"%%s %%.0f\\n\", k, sum[k]}' | sort"

// perf renames the kernel after the vmlinux file that the recorder was given.
static const char *perf_weights(const char *path) {
    return run_ok(
        "timeout 60 perf report -i '%s' --stdio --no-inline --no-children --no-group -g none "
        "--no-branch-stack --itrace=e -F period,comm,dso -t $'\\t' -w 20,64,200 | "
        "sed 's/ *\\t */\\t/g; s/ *$//; s/kernel.vmlinux/kernel.kallsyms/' | "
        "awk -F'\\t' '/^# Samples: [1-9]/ {n++} /^ *[0-9]/ {print n, $2, $3 \"\\t\" $1}' | " SUM,
        path);
}

static const char *our_weights(const char *path) {
    struct csv csv = csv_parse(run_ok("cganalyze '%s' --idle --sort comm,dso --format csv", path));
    CLEANUP(buffer_deinit) struct buffer lines = {};
    for (size_t row = 0, event = 0; row < csv.rows; row++) {
        event +=
            !row || strcmp(csv_text(&csv, row, "event"), csv_text(&csv, row - 1, "event")) != 0;
        buffer_format(&lines, "%zu %s %s\t%s\n", event, csv_text(&csv, row, "comm"),
                      csv_text(&csv, row, "dso"), csv_text(&csv, row, "self"));
    }
    save_bytes("weights", buffer_span(&lines));
    return run_ok("<weights " SUM);
}

void assert_agrees_with_perf(const char *path) {
    const char *expected = perf_weights(path);
    const char *actual = our_weights(path);
    if (!*expected || strcmp(actual, expected) != 0)
        fail_msg("%s: perf has\n%s\nand we have\n%s", path, expected, actual);
}
