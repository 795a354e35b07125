// The text of source lines. Debug information may name any path, so only ordinary files of a sane
// size are opened.
#pragma once

#include "src/arena.h"
#include "src/intern.h"
#include "src/vector.h"

struct source_folders {
    const char *symfs;          // May be NULL.
    const string_vector *trees; // Each is tried with ever shorter ends of the path.
};

// One thread's open files. It is ready once it has its folders.
struct source_files {
    struct source_folders folders;
    struct interner *by_path;
};

struct source_file {
    char *contents; // NULL if it was not found.
    size_t size;
    u32_vector line_starts;
    uint64_t modified; // In nanoseconds since 1970.
};

void source_files_deinit(struct source_files *files);
// Reads it when it is first asked for.
const struct source_file *source_files_get(struct source_files *files, const char *path);

// Without its indentation, and cut if it is very long. NULL if the file has no such line.
const char *source_file_line(const struct source_file *file, uint32_t line, struct arena *storage);
