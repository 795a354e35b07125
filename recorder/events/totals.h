// What only read() can tell: the running totals of the counters, and of the records lost.
#pragma once

#include "recorder/events/descriptors.h"

// A Counter fact for each counter on each CPU.
void store_counter_totals(const struct descriptors *descriptors, struct journal *journal);
// Records dropped at the very end get no LOST record from the kernel. This makes them up.
void report_last_losses(const struct descriptors *descriptors, uint64_t time);
