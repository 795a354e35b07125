// Where on this machine the files of a binary may be. Nothing here looks at a file.
#pragma once

#include "analyzer/symbols/binaries.h"

// These append, in the order to try.
// The path that was mapped, inside --symfs and then on this machine.
void add_mapped_paths(const struct symbol_options *options, const char *path, string_vector *paths);
void add_build_id_paths(const struct symbol_options *options, const char *build_id,
                        string_vector *paths);
// For a debug file named `name`, of the binary at `path`.
void add_debug_paths(const struct symbol_options *options, const char *path, const char *name,
                     string_vector *paths);
void add_vmlinux_paths(const struct symbol_options *options, const char *release,
                       string_vector *paths);

// A file in perf's build-id cache, such as "kallsyms". NULL if the user has no home.
char *perf_cache_path(const char *build_id, const char *name);
