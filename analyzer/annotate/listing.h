// One annotated function, complete: showing it takes no file and no disassembler.
#pragma once

#include "analyzer/annotate/block_counts.h"

// A source line as some instructions have it.
struct source_place {
    const char *srcline; // "main.c:12"
    const char *path;
    const char *text;      // NULL without the file.
    const char *inlined;   // The innermost inlined function; NULL outside any.
    const char *call_site; // The line of the function itself that led there.
};

enum jump_mark {
    JUMPS_BACK = 1 << 0, // Within the function.
    JUMPS_AHEAD = 1 << 1,
    IS_JUMP_TARGET = 1 << 2,
};

struct block_totals {
    uint64_t runs;
    uint64_t executed;
    uint64_t cycles;
};

// An instruction, or without the code a sampled address.
struct listing_row {
    uint64_t address;
    struct amount amount;
    const char *instruction;          // NULL without the code.
    const char *target;               // The function that it calls or jumps to; may be NULL.
    const struct source_place *place; // NULL if unknown. Neighbours with the same one share it.
    uint64_t jump_address;
    unsigned marks;
    bool is_folded;
    struct block_totals closed; // The blocks that end here.
};

struct hot_line {
    const struct source_place *place;
    uint64_t weight;
};

struct listed_block {
    uint64_t first; // Addresses.
    uint64_t last;
    struct block_totals totals;
};

struct listing {
    const char *path; // Of the binary.
    uint64_t address;
    struct amount amount;
    const char *missing;          // What it takes to show instructions; NULL if it has them.
    VECTOR(const char *) remarks; // Why it is to be read with care.
    VECTOR(struct listing_row) rows;
    VECTOR(struct hot_line) lines;      // Heaviest first.
    VECTOR(struct listed_block) blocks; // Most cycles first.
    struct ipc_counts ipc;
};

// What building one takes, on one thread.
struct listing_work {
    const struct function_use *use;
    struct listing *listing;
    uint64_t built; // When its binary was; 0 if unknown.
    struct arena *storage;
};

void listing_deinit(struct listing *listing);
// Makes the rows and the blocks.
void listing_add_rows(struct listing_work *work);
