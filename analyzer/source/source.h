// Source lines and inlined functions, from DWARF. A binary's debug information is opened when it
// is first asked about, and only the compilation units that were hit are read.
#pragma once

#include "analyzer/symbols/binaries.h"

// Make it after all mappings were added; `binaries` outlives it.
struct source_index *source_index_create(struct binaries *binaries, unsigned workers);
void source_index_destroy(struct source_index *index);

struct source_frame {
    const char *function; // A display name. NULL in the last frame, which the symbols name.
    const char *file;     // With its folder, as the compiler saw it. NULL if unknown.
    uint32_t line;        // 0 if unknown. In all frames but the first, the line of the call.
};

// Counts the frames at `offset`: the innermost inlined function first, the real function last. 0
// without debug information. For a return address, pass the offset before it. Any thread may call
// it, and the frames live as long as the index.
size_t source_find(struct source_index *index, struct binary *binary, uint64_t offset,
                   const struct source_frame **frames);
// Whether source_find would have to wait for another thread just now.
bool source_is_in_use(const struct source_index *index, const struct binary *binary);
