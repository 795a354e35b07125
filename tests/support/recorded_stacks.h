// For tests that record into the file `trace`, and match its folded stacks against patterns.
#pragma once

#include "tests/support/testing.h"

#define WORKLOADS SOURCE_DIR "/tests/workloads"
#define RECORD "cgrec -q -o trace --switches none "
// Frames of the C library, whose names depend on its version and its debug file.
#define IN_LIBC "([^;[]+;)+"
#define TO_MAIN "^[a-z]+;_start;" IN_LIBC "main;"

// Leaves the stacks in the file `folded`, and returns the notes.
char *fold(const char *options);
// Of the weight of the stacks that match `among`, at least 97% is in those that match `pattern`.
// Both are awk's regular expressions.
void assert_stacks(const char *among, const char *pattern);
