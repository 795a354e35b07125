// All that cganalyze does, as a function that fuzzers can call too.
#pragma once

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_CALL = 2,
    STATUS_READ_IN_PART = 3,
};

enum exit_status run_cganalyze(int argc, char **argv);
