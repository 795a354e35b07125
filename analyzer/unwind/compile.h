// Makes rules. Each function replaces the contents of `rule` with a struct rule and its operations.
#pragma once

#include <elfutils/libdw.h>

#include "analyzer/unwind/machine.h"
#include "analyzer/unwind/rule.h"

// From a row of call-frame information.
void compile_row(const struct machine *machine, Dwarf_Frame *frame, struct buffer *rule);
// For a kind that has no details.
void compile_kind(enum rule_kind kind, struct buffer *rule);
// For code that has changed nothing since it was called.
void compile_stub(const struct machine *machine, struct buffer *rule);
// For the code that an aarch64 signal handler returns to, which the kernel gives no tables.
void compile_aarch64_sigreturn(const struct machine *machine, struct buffer *rule);
