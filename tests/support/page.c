#include "tests/support/page.h"

#include "tests/support/testing.h"

char *browse(const char *arguments, const char *steps) {
    skip_without_program("node");
    skip_unless("Chromium is not installed", "command -v \"${CG_BROWSER:-chromium}\"");
    run_ok("cganalyze --format html -o page.html %s", arguments);
    setenv("STEPS", steps, true);
    return run_ok("node " SOURCE_DIR "/tests/support/browse.mjs page.html \"$STEPS\"");
}
