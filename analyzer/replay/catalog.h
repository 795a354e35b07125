// The names and frames of one analysis, as small numbers. All its traces and workers share it, so
// two things read the same exactly if their numbers are equal.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "src/intern.h"

typedef uint32_t name_id;
typedef uint32_t frame_id;

// The names that every catalog starts with.
enum {
    NAME_NONE,
    NAME_UNKNOWN,
    NAME_IDLE,
    NAME_TRUNCATED,
    NAME_SWAPPER,
    NAME_OUTSIDE,
    NAME_NO_GROUP,
};

// The frames that every catalog starts with.
enum {
    FRAME_UNKNOWN,        // An address where nothing is known to be mapped.
    FRAME_UNKNOWN_KERNEL, // The same in the kernel.
    FRAME_TRUNCATED,      // The root of a stack whose outer frames are missing.
    FRAME_PREDICTED,      // These two tell what became of a branch.
    FRAME_MISPREDICTED,
};

enum frame_flag {
    FRAME_IN_KERNEL = 1 << 0,
    FRAME_INLINED = 1 << 1,
    FRAME_UNNAMED = 1 << 2, // Its symbol is only a file and an offset, or [unknown].
};

// A place in code, told apart from others only as finely as the question needs. The rest is 0.
struct frame {
    name_id symbol;
    name_id dso;
    uint32_t flags;
    // With NEED_LINES:
    name_id srcline;     // "main.c:12"
    name_id srcfile;     // "main.c"
    name_id source_path; // "/src/main.c"
    uint64_t line;
    // With NEED_BINARIES or NEED_ADDRESSES. An unnamed frame always has its binary, if there is
    // one.
    struct binary *binary;
    uint64_t offset;
    uint64_t jit_time; // Finds the same function again.
};

struct catalog {
    struct interner *names;
    struct interner *frames;
};

void catalog_init(struct catalog *catalog);
void catalog_deinit(struct catalog *catalog);

static inline name_id catalog_add_name(const struct catalog *catalog, const char *text) {
    return intern_string(catalog->names, text);
}

static inline const char *catalog_name(const struct catalog *catalog, name_id name) {
    return interned_string(catalog->names, name);
}

name_id catalog_format_name(const struct catalog *catalog, const char *format, ...)
    PRINTF_LIKE(2, 3);

static inline frame_id catalog_add_frame(const struct catalog *catalog, const struct frame *frame) {
    return intern(catalog->frames, frame, sizeof *frame, nullptr);
}

static inline const struct frame *catalog_frame(const struct catalog *catalog, frame_id frame) {
    return (const struct frame *)interned_key(catalog->frames, frame).bytes;
}

// A frame that is no code, but says something about its stack.
frame_id catalog_add_marker(const struct catalog *catalog, const char *text, uint32_t flags);
