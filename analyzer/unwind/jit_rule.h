// JIT code has no tables, and is unwound by its frame pointer unless its shape is known.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "analyzer/unwind/machine.h"
#include "analyzer/unwind/rule.h"

const struct rule *jit_rule(const struct machine *machine, struct binary *binary, uint64_t offset);
