// Asks the symbol layer for names directly, with a synthetic trace behind it.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "tests/support/synthetic.h"
#include "tests/support/testing.h"

struct lookups {
    struct synthetic *writer; // Until lookups_open.
    struct symbol_options options;
    struct trace *trace;
    struct binaries *binaries;
};

enum recorded_on {
    THIS_MACHINE,
    ANOTHER_MACHINE
};

// Add facts and options between this and lookups_open.
struct lookups lookups_begin(enum recorded_on machine);
void lookups_store(struct lookups *lookups, struct fact file, struct span contents);
// As the table in a perf.data does.
void lookups_list_build_id(struct lookups *lookups, const char *path, const char *id);
void lookups_open(struct lookups *lookups);
void lookups_close(struct lookups *lookups);

struct placement lookups_map(struct lookups *lookups, uint32_t pid, struct mapping_record mapping);
// The name that people would see; "" if not even a function's bounds are known.
const char *name_at(struct binary *binary, uint64_t offset, uint64_t time);

struct span span_of_text(const char *text);
struct span span_of_file(const char *path);
