// What the samples of a pprof profile refer to by number: strings, functions, mappings and
// locations. Each is numbered when it is first used, and all are written after the samples.
#pragma once

#include "analyzer/hist/code_stacks.h"
#include "analyzer/output/gzip.h"

struct pprof_tables;

struct pprof_tables *pprof_tables_create(const struct code_stacks *stacks);
void pprof_tables_destroy(struct pprof_tables *tables);

uint32_t pprof_string(struct pprof_tables *tables, const char *text);
// Appends the ids of a chain's locations as varints, innermost first. A location is a frame with
// the frames that were inlined into it.
void pprof_append_locations(struct pprof_tables *tables, const struct chain *chain,
                            struct buffer *out);
void pprof_tables_write(struct pprof_tables *tables, struct gzip *gzip);
