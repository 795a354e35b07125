// Gives the rows of a listing their source lines.
#pragma once

#include "analyzer/annotate/listing.h"
#include "analyzer/annotate/source_text.h"
#include "analyzer/source/source.h"

// Also adds up the weight of each line. A folded row without weight is not looked up.
void listing_add_lines(const struct listing_work *work, struct source_index *sources,
                       struct source_files *files);
