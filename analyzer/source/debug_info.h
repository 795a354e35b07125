// The DWARF of one binary. For one thread at a time.
#pragma once

#include "analyzer/source/source.h"

// NULL if the binary has none.
struct debug_info *debug_info_create(struct binary *binary, unsigned workers);
void debug_info_destroy(struct debug_info *info);

// As source_find. The frames live as long as `info`.
size_t debug_info_find(struct debug_info *info, uint64_t vaddr, const struct source_frame **frames);
