// The rule for each (binary, offset) that was asked for, shared by all threads. Finding one that
// is there takes no lock; reading a new one locks only its binary.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "analyzer/unwind/machine.h"
#include "analyzer/unwind/rule.h"

struct rule_store *rule_store_create(const struct binaries *binaries);
void rule_store_destroy(struct rule_store *store);

// The result lives as long as the store.
const struct rule *rule_store_find(struct rule_store *store, const struct machine *machine,
                                   struct binary *binary, uint64_t offset);
