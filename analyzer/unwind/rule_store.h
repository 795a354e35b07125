// The rule for each (binary, offset) that was asked for, shared by all threads. Finding one that
// is there takes no lock, and new ones are read side by side.
#pragma once

#include "analyzer/unwind/rule.h"
#include "analyzer/unwind/tables.h"

struct rule_store *rule_store_create(const struct binaries *binaries);
void rule_store_destroy(struct rule_store *store);

// One thread's space for reading rules, which the store outlives. All zeroes is ready for use.
struct rule_reader {
    VECTOR(struct table_reader) by_binary;
    struct buffer rule;
};

void rule_reader_deinit(struct rule_reader *reader);

// The result lives as long as the store.
const struct rule *rule_store_find(struct rule_store *store, struct rule_reader *reader,
                                   const struct machine *machine, struct binary *binary,
                                   uint64_t offset);
