// Runs the DWARF expressions of PLT stubs, signal frames and functions that realign their stack.
#pragma once

#include "analyzer/unwind/frame.h"

// Gives the caller's registers by a RULE_EXPRESSIONS; those that cannot be computed are unknown.
// Returns the last address that it could not read, or 0.
uint64_t expressions_run(const struct unwind_frame *frame, const struct rule *rule,
                         struct registers *caller);
