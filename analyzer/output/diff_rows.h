// The changes between two traces as rows of text, CSV or JSON.
#pragma once

#include "analyzer/hist/comparison.h"
#include "analyzer/output/output.h"

#define NOISE_MARK "~"

void write_diff_rows(struct output *output, enum format format, const struct comparison *comparison,
                     bool weight_is_time, bool shows_samples);
