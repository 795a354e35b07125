#pragma once

#include "analyzer/hist/folded.h"
#include "analyzer/output/output.h"

void write_folded(struct output *output, const struct folded *folded);
