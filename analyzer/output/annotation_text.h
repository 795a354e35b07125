// Annotated functions for people to read.
#pragma once

#include "analyzer/annotate/annotator.h"
#include "analyzer/output/output.h"

// The hist's keys are dso and symbol, in that order, and the table's entries are annotated.
void write_annotation_text(struct output *output, const struct hist *hist,
                           const struct hist_table *table);
