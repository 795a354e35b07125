#include "tests/support/recorded_stacks.h"

char *fold(const char *options) {
    struct outcome outcome = run("cganalyze trace --format folded %s >folded", options);
    assert_int_equal(outcome.status, 0);
    return outcome.err;
}

void assert_stacks(const char *among, const char *pattern) {
    const char *script = "$0 ~ ENVIRON[\"AMONG\"] { all += $NF; good += $NF * ($0 ~ "
                         "ENVIRON[\"PATTERN\"]) } END { exit !(all && good >= 0.97 * all) }";
    if (run("AMONG='%s' PATTERN='%s' awk '%s' folded", among, pattern, script).status)
        fail_msg("the stacks with %s are not %s:\n%s", among, pattern,
                 run_ok("awk '{ print $NF, $0 }' folded | sort -rn | sed -n '1,25p'"));
}
