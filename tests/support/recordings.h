// For tests that run cgrec beside other programs.
#pragma once

#include "tests/support/csv.h"

// Shell functions to put before a command. `await TEST...` repeats a test until it holds, `ready`
// waits for a workload's word in the file `out`, and `recording` for cgrec to have begun.
#define WAITING                                                                                    \
    "await() { for _ in $(seq 3000); do \"$@\" && return; sleep 0.02; done; return 1; }; "         \
    "ready() { await grep -qs ready out; }; recording() { await test -s trace.cgz; }; "            \
    "rm -f out trace.cgz; "
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

// Makes the folder `open`, where anyone may write and finds copies of cgrec and these programs.
void make_open_folder(const char *programs);
// A value of the info view, which must find the trace whole.
const char *info_text(const char *trace, const char *key);
uint64_t info_number(const char *trace, const char *key);
// The command must fail with this status, and one line that contains `part`.
void expect_refusal(const char *command, int status, const char *part);
