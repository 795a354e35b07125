// Puts a long result together on all workers, and writes it in order.
#pragma once

#include "analyzer/output/output.h"

// Runs on any worker. All that it writes is held in memory, so a part should be short.
typedef void part_writer(const void *argument, size_t part, struct output *output);

void output_write_parts(struct output *output, size_t parts, part_writer *write,
                        const void *argument);
