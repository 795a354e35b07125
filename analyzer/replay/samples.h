// The pass over a trace's samples: in parallel, chunk by chunk, in no order.
#pragma once

#include "analyzer/replay/census.h"
#include "analyzer/replay/stack.h"

// Gives the selected samples to `sink`, unless that is NULL, and starts `census`.
[[nodiscard]] struct error *weigh_samples(struct replay *replay, unsigned needs,
                                          const struct stack_sink *sink, struct census *census);
