#include "tests/support/recordings.h"

#include <string.h>

void make_open_folder(const char *programs) {
    skip_without_root();
    run_ok("rm -rf open && mkdir -m 777 open && cp $(which cgrec %s) open", programs);
}

const char *info_text(const char *trace, const char *key) {
    struct csv info = csv_parse(run_ok("cganalyze info %s --format csv", trace));
    return csv_text(&info, csv_row(&info, "key", key), "value");
}

uint64_t info_number(const char *trace, const char *key) {
    return strtoull(info_text(trace, key), nullptr, 10);
}

void expect_refusal(const char *command, int status, const char *part) {
    struct outcome outcome = run("%s", command);
    assert_contains(outcome.err, part);
    assert_int_equal(outcome.status, status);
    assert_string_equal(strchr(outcome.err, '\n'), "\n");
}
