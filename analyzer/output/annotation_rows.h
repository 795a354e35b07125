// Annotated functions as CSV or JSON, with a row for each instruction.
#pragma once

#include "analyzer/annotate/annotator.h"
#include "analyzer/output/output.h"

// The arguments are those of write_annotation_text, but `table` may be NULL.
void write_annotation_data(struct output *output, enum format format, const struct hist *hist,
                           const struct hist_table *table);
